package session

import (
	"regexp"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

// Skip reports the current statement, and leaves the given tables in doubt.
func (s *Session) Skip(reason string, tables ...*catalog.Table) {
	s.note(sqltext.Skipped{Position: s.Statement.Position, Reason: reason}, tables...)
}

// Report records an error that the server would raise too, and puts the Subject in doubt.
func (s *Session) Report(problem *Error) {
	s.note(sqltext.Skipped{Position: s.Statement.Position, Reason: problem.Message, Fails: true}, s.Subject)
}

func (s *Session) note(note sqltext.Skipped, tables ...*catalog.Table) {
	if n := len(s.Skipped); n == 0 || s.Skipped[n-1] != note {
		s.Skipped = append(s.Skipped, note)
	}
	for _, table := range tables {
		if table != nil {
			for _, member := range table.Family() {
				member.Doubts = lists.With(member.Doubts, note)
			}
		}
	}
}

var (
	ChangesSchema = regexp.MustCompile(`(?i)\b(create|alter|drop|grant|revoke)\s`)
	possibleName  = regexp.MustCompile(`"(?:[^"]|"")+"|[\pL_][\pL\pN_$]*`)
)

// Unreadable reports a statement that was not understood. If it may be DDL, every table
// that it names is in doubt.
func (s *Session) Unreadable(reason string) {
	var tables []*catalog.Table
	if ChangesSchema.MatchString(s.Statement.Text) {
		tables = s.TablesNamedIn(s.Statement.Text)
	}
	s.Skip(reason, tables...)
}

// TablesNamedIn finds the tables that a text names, directly or through one of their indexes.
func (s *Session) TablesNamedIn(text string) []*catalog.Table {
	var tables []*catalog.Table
	schema, end := "", 0
	for _, span := range possibleName.FindAllStringIndex(text, -1) {
		name := catalog.Name{Name: catalog.Identifier(text[span[0]:span[1]])}
		if text[end:span[0]] == "." {
			name.Schema = schema
		}
		schema, end = name.Name, span[1]
		if table := s.Lookup().Table(name); table != nil {
			tables = append(tables, table)
		} else if index := s.Lookup().Index(name); index != nil {
			tables = append(tables, index.Table)
		}
	}
	return slices.Compact(tables)
}
