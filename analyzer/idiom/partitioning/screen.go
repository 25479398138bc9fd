package partitioning

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
)

// Folded is SQL in lower case, in which names can be searched for.
type Folded string

// Fold prepares a text for any number of screens.
func Fold(sql string) Folded {
	return Folded(strings.ReplaceAll(strings.ToLower(sql), `""`, `"`))
}

// Screen judges SQL that cannot be analysed by its words alone. It errs towards finding a reliance.
type Screen struct {
	table  *catalog.Table
	column string
	// names are those by which a statement can reach the table.
	names []string
	// suspects is compiled for the first text that has one of them.
	suspects *regexp.Regexp
}

// NewScreen returns the screen for partitioning a table by a column.
func NewScreen(schema *catalog.Catalog, table *catalog.Table, column string) *Screen {
	s := &Screen{table: table, column: column}
	reached := []*catalog.Table{table}
	for i := 0; i < len(reached); i++ {
		s.names = append(s.names, string(Fold(reached[i].Name.Name)))
		for _, dependent := range schema.Dependents(reached[i]) {
			if dependent.Kind == string(catalog.View) && !slices.Contains(reached, dependent.Table) {
				reached = append(reached, dependent.Table)
			}
		}
	}
	return s
}

// Reliance returns a phrase like those of Reliances, or "".
func (s *Screen) Reliance(sql Folded) string {
	if !s.IsNamedIn(sql) {
		return ""
	}
	if s.suspects == nil {
		s.suspects = s.suspectWords()
	}
	match := s.suspects.FindStringSubmatch(string(sql))
	if match == nil {
		return ""
	}
	keyword := strings.Fields(strings.ToUpper(strings.Join(match[1:], "")))
	return "has " + strings.Join(keyword, " ") + " in SQL that cannot be checked"
}

// IsNamedIn reports whether the SQL has the name of the table, or of a view over it.
func (s *Screen) IsNamedIn(sql Folded) bool {
	text := string(sql)
	return slices.ContainsFunc(s.names, func(name string) bool {
		for from := 0; ; {
			at := strings.Index(text[from:], name)
			if at < 0 {
				return false
			}
			start, end := from+at, from+at+len(name)
			if !inWord(text, start-1) && !inWord(text, end) {
				return true
			}
			from = start + 1
		}
	})
}

func inWord(text string, at int) bool {
	return at >= 0 && at < len(text) && strings.IndexByte("abcdefghijklmnopqrstuvwxyz0123456789_", text[at]) >= 0
}

// suspectWords matches what any reliance would have to say. Each form captures its keyword.
func (s *Screen) suspectWords() *regexp.Regexp {
	word := func(name string) string { return `"?` + regexp.QuoteMeta(string(Fold(name))) + `(?:\W|$)` }
	forms := []string{
		`(ctid|tableoid)\b`,
		`returning\b[^;]*\b([xc]m(?:in|ax))\b`,
		`(only)\W+(?:\S+\s*\.\s*)?(?:%|` + word(s.table.Name.Name) + `)`,
		`(copy)\s[^;]*\b(?:to|freeze)\b`,
		`(set)\s(?:[^;]*[,(])?\s*"?` + regexp.QuoteMeta(string(Fold(s.column))) + `"?\s*[=,)]`,
	}
	if slices.ContainsFunc(s.table.Indexes, func(index *catalog.Index) bool { return index.MustGain(s.column) }) {
		forms = append(forms, `(on\s+conflict)\b`)
	}
	if key := s.table.PrimaryKey(); key != nil && !slices.Contains(key.Columns, s.column) {
		forms = append(forms, `(group\s+by)\b[^;]*?[\s,.(]`+word(key.Columns[0]))
	}
	return regexp.MustCompile(`\b(?:` + strings.Join(forms, "|") + `)`)
}
