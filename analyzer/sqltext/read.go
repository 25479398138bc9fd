package sqltext

import (
	"errors"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/internal/parallel"
)

// Schema splits and parses DDL. A statement that does not parse has its Err set.
func Schema(files ...File) []Statement {
	return read(files, false)
}

// Queries splits and parses query files. Placeholders and sqlc's macros become $n.
func Queries(files ...File) []Statement {
	return read(files, true)
}

// Recorded parses the statements of logs and exports. Its errors quote no text, because a
// value with unusual quoting could be mistaken for a name.
func Recorded(texts []string) []Statement {
	statements := make([]Statement, len(texts))
	parallel.For(len(texts), func(i int) {
		s := &statements[i]
		s.Text = texts[i]
		if s.parse(true); s.Err != nil && quotedPart.MatchString(s.Err.Error()) {
			s.Err = errors.New(quotedPart.ReplaceAllString(s.Err.Error(), ""))
		}
	})
	return statements
}

// Body splits and parses the SQL of a function, which starts at a position in a file.
func Body(start Position, text string) []Statement {
	statements := split(File{Path: start.File, Text: text}, false)
	for i := range statements {
		statements[i].Line += start.Line - 1
		statements[i].Data = false
		statements[i].parse(false)
	}
	return statements
}

func read(files []File, queries bool) []Statement {
	statements := slices.Concat(parallel.Map(files, func(file File) []Statement { return split(file, queries) })...)
	parallel.For(len(statements), func(i int) { statements[i].parse(queries) })
	return statements
}

func (s *Statement) parse(query bool) {
	s.SQL, s.Runnable = s.Text, s.Text
	if s.Err != nil {
		return
	}
	if s.Data {
		if s.Node = insertHead(s.Text); s.Node != nil {
			return
		}
		s.Data = false
	}
	if s.Err = checkSize(s.Text); s.Err != nil {
		return
	}

	text, templated := plainSpaces(s.Text), false
	if query {
		text, templated = firstBranches(text)
	}
	e := newEditor(text)
	if s.Err = checkDepth(e.tokens); s.Err != nil {
		return
	}
	if query {
		s.spelling = numberPlaceholders(e)
		e.apply()
		castParameters(e)
		e.apply()
	}
	s.Runnable = e.text
	l := lift(e)
	if len(l.notes) > maxNotes {
		s.Err = fmt.Errorf("the statement has more than the limit of %d YSQL or PostgreSQL 17-18 clauses", maxNotes)
		return
	}
	s.SQL = e.result()
	if s.Node, s.Err = parseAt(s.SQL, s.Line); s.Err != nil {
		return
	}
	s.Lifted = l.attach(s.Node)
	s.Lifted.Approximate = s.Lifted.Approximate || templated || s.spelling != nil && s.spelling.rows
}

// insertHead reads the target of INSERT INTO [schema.]table.
func insertHead(text string) *pg.Node {
	lexer := NewLexer(text)
	lexer.Next()
	into, name := lexer.Next(), lexer.Next()
	if !into.Is("into") || !name.IsName() {
		return nil
	}
	table := &pg.RangeVar{Relname: name.Name(), Inh: true, Relpersistence: "p", Location: int32(name.Start)}
	if lexer.Next().Is(".") {
		table.Schemaname, table.Relname = table.Relname, lexer.Next().Name()
	}
	return &pg.Node{Node: &pg.Node_InsertStmt{InsertStmt: &pg.InsertStmt{Relation: table}}}
}
