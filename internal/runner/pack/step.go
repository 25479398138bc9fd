package pack

import (
	"regexp"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/templates"
)

// Step is a step in its migration.
type Step struct {
	templates.Step
	// Comment explains the change that starts with this step.
	Comment []string
	// Table is the table that the change is for.
	Table catalog.Name
	// Builds and Drops name the index of a step that is one concurrent build or drop.
	Builds, Drops catalog.Name
	// Index describes the index that the step builds, if it outlasts the plan.
	Index *catalog.Index
	// IfMissing is set when the build is skipped where the index exists.
	IfMissing bool
}

const leadingComments = `^(?:--.*\n)*`

var (
	// repeatable matches a statement that does no harm and little work when a retry runs it again.
	repeatable = regexp.MustCompile(
		leadingComments + `(?:$|DROP [A-Z ]*IF EXISTS |ANALYZE |ALTER INDEX .* ATTACH PARTITION )`)
	analyze    = regexp.MustCompile(leadingComments + `ANALYZE `)
	extension  = regexp.MustCompile(leadingComments + `CREATE EXTENSION IF NOT EXISTS `)
	concurrent = regexp.MustCompile(`(` + leadingComments + `(?:CREATE (?:UNIQUE )?|DROP )INDEX) CONCURRENTLY `)
)

func isRepeatable(sql string) bool { return repeatable.MatchString(sql) }

// Parsed returns the steps, with the indexes that they build and drop.
func (c Change) Parsed() []Step {
	return lists.Map(c.Steps, func(s templates.Step) Step {
		step := Step{Step: s, Table: c.Table}
		if !s.Transactional {
			step.Builds, _ = built(s.Up)
			step.Drops = dropped(s.Up)
			step.Index = lists.First(c.Indexes, func(i *catalog.Index) bool { return i.FullName() == step.Builds })
		}
		return step
	})
}

// Dropped lists the indexes that a change drops for good, in steps of their own.
func (c Change) Dropped() []catalog.Name {
	var names []catalog.Name
	for _, step := range c.Parsed() {
		if names = lists.Without(names, step.Builds); step.Drops.Name != "" {
			names = append(names, step.Drops)
		}
	}
	return names
}

func (s Step) builds() bool { return s.Builds.Name != "" }

func (s Step) installs() bool { return extension.MatchString(s.Up) }

// assists holds for one statement that prepares or completes an index build, and needs no transaction.
func (s Step) assists() bool {
	return s.Down == "" && (s.installs() || analyze.MatchString(s.Up)) && len(Split(s.Up)) == 1
}

// built returns the names in CREATE INDEX CONCURRENTLY index ON table. Both are empty for any other statement.
func built(sql string) (index, table catalog.Name) {
	rest := afterConcurrently(sql, "CREATE")
	if len(rest) < 4 || !rest[1].Is("on") {
		return index, table
	}
	table = leadingName(rest[2:])
	return catalog.Name{Schema: table.Schema, Name: rest[0].Name()}, table
}

// dropped returns the name in DROP INDEX CONCURRENTLY IF EXISTS index.
func dropped(sql string) catalog.Name {
	if rest := afterConcurrently(sql, "DROP"); len(rest) > 2 && rest[1].Is("exists") {
		return leadingName(rest[2:])
	}
	return catalog.Name{}
}

func afterConcurrently(sql, verb string) []sqltext.Token {
	if start := concurrent.FindString(sql); start != "" && sqltext.Tokens(start)[0].Is(verb) {
		return sqltext.Tokens(sql[len(start):])
	}
	return nil
}

func leadingName(tokens []sqltext.Token) catalog.Name {
	if len(tokens) > 2 && tokens[1].Is(".") {
		return catalog.Name{Schema: tokens[0].Name(), Name: tokens[2].Name()}
	}
	return catalog.Name{Name: tokens[0].Name()}
}

func ifMissing(build string) string { return concurrent.ReplaceAllString(build, "${0}IF NOT EXISTS ") }

func blocking(sql string) string { return concurrent.ReplaceAllString(sql, "$1 ") }

// Carries reports whether a statement of a migration is a planned one, in any form that Pack gives it.
func Carries(written, planned string) bool {
	return written == planned || written == ifMissing(planned) ||
		written == blocking(planned) && isRepeatable(written) ||
		strings.HasPrefix(written, "DO ") && strings.Contains(written, " "+blocking(planned)+";\n")
}

// Frames reports whether a statement of a migration is one that a runner needs around the planned ones.
func Frames(written sqltext.Statement) bool {
	return sqltext.Tokens(written.Text)[0].Is("set", "reset", "begin", "commit") ||
		strings.HasPrefix(written.Text, "DO ") && strings.Contains(written.Text, "INTO invalid FROM pg_index")
}

// Split cuts SQL into its statements. Each keeps the comments above it, and its semicolon.
func Split(sql string) []string {
	var pieces []string
	for _, statement := range sqltext.Schema(sqltext.File{Text: sql}) {
		start := sqltext.Tokens(sql)[0].Start
		end := start + strings.Index(sql[start:], statement.Text) + len(statement.Text)
		pieces = append(pieces, strings.TrimSpace(sql[:end])+";")
		sql = strings.TrimPrefix(strings.TrimSpace(sql[end:]), ";")
	}
	return pieces
}
