package catalog

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
)

// skip reports the current statement, and leaves the given tables in doubt.
func (r *replay) skip(reason string, tables ...*Table) {
	r.note(sqltext.Skipped{Position: r.statement.Position, Reason: reason}, tables...)
}

func (r *replay) report(problem *fault) {
	r.note(sqltext.Skipped{Position: r.statement.Position, Reason: problem.message, Fails: problem.condition != internalError}, r.subject)
}

func (r *replay) note(note sqltext.Skipped, tables ...*Table) {
	if n := len(r.skipped); n == 0 || r.skipped[n-1] != note {
		r.skipped = append(r.skipped, note)
	}
	for _, table := range tables {
		if table != nil {
			for _, member := range table.Family() {
				member.Doubts = including(member.Doubts, note)
			}
		}
	}
}

var (
	changesSchema = regexp.MustCompile(`(?i)\b(create|alter|drop|grant|revoke)\s`)
	possibleName  = regexp.MustCompile(`"(?:[^"]|"")+"|[\pL_][\pL\pN_$]*`)
)

// unreadable reports a statement that was not understood. If it may be DDL, every table
// that it names is in doubt.
func (r *replay) unreadable(reason string) {
	var tables []*Table
	if changesSchema.MatchString(r.statement.Text) {
		tables = r.tablesNamedIn(r.statement.Text)
	}
	r.skip(reason, tables...)
}

// tablesNamedIn finds the tables that text names, itself or by one of their indexes.
func (r *replay) tablesNamedIn(text string) []*Table {
	var tables []*Table
	schema, end := "", 0
	for _, span := range possibleName.FindAllStringIndex(text, -1) {
		name := Name{Name: identifier(text[span[0]:span[1]])}
		if text[end:span[0]] == "." {
			name.Schema = schema
		}
		schema, end = name.Name, span[1]
		if table := lookUp(r, r.tables, name); table != nil {
			tables = append(tables, table)
		} else if index := lookUp(r, r.indexes, name); index != nil {
			tables = append(tables, index.Table)
		}
	}
	return slices.Compact(tables)
}

// identifier folds or unquotes one word of SQL.
func identifier(text string) string {
	if inner, quoted := strings.CutPrefix(text, `"`); quoted {
		return quote.Clip(strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`), quote.MaxNameBytes)
	}
	return quote.Clip(strings.ToLower(text), quote.MaxNameBytes)
}

// identifiers reads the names in a regclass literal or a search_path setting.
func identifiers(text string) []string {
	var names []string
	for _, token := range sqltext.Tokens(strings.ReplaceAll(text, "$user", "")) {
		if token.IsName() {
			names = append(names, quote.Clip(token.Name(), quote.MaxNameBytes))
		}
	}
	return names
}

func parseName(text string) Name {
	parts := append([]string{"", ""}, identifiers(text)...)
	return Name{parts[len(parts)-2], parts[len(parts)-1]}
}
