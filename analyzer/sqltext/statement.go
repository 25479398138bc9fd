// Package sqltext turns files into parsed statements that know where they came from.
package sqltext

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Position is a place in a user's file. Lines start at 1.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Position) String() string {
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Skipped is input that was not understood, with the reason.
type Skipped struct {
	Position
	Reason string `json:"reason"`
	// Fails is set where a server would raise an error too.
	Fails bool `json:"-"`
}

// File is decoded text under the path that reports show.
type File struct {
	Path string
	Text string
}

// Statement is one SQL statement. Its position is that of its first token.
type Statement struct {
	Position
	// Text is the statement as the user wrote it, without the final semicolon.
	Text string
	// SQL is what the parser read: parameters are $n, and clauses it lacks are lifted out.
	// Locations in Node are byte offsets into SQL.
	SQL string
	// Runnable is what to send to a server: parameters are $n, and no clause is lifted out.
	Runnable string
	// Comments are those above the statement, without their markers.
	Comments []string
	// Node is nil when Err is set. It is shared, so never change it.
	Node *pg.Node
	Err  error
	// Lifted holds the clauses that the parser does not support.
	Lifted Lifted
	// Data is set on an INSERT ... VALUES in a schema file. Its rows are never parsed:
	// Node names the table and nothing else.
	Data bool
	// CopyData holds the lines after COPY ... FROM stdin, without the closing "\.".
	CopyData string

	// offset is where Text starts in its file.
	offset int
	// spelling is how Text writes the parameters; nil when it writes $n.
	spelling *spelling
}

// Skipped reports a statement whose Err is set.
func (s Statement) Skipped() Skipped {
	return Skipped{Position: s.Position, Reason: s.Err.Error()}
}

// PositionOf returns where a part of the statement's text starts, such as the body of a function.
func (s Statement) PositionOf(part string) Position {
	before, _, found := strings.Cut(s.Text, part)
	if found {
		s.Line += strings.Count(before, "\n")
	}
	return s.Position
}

// WithSQL returns the statement with other SQL in its place, in the parser's grammar and with $n parameters.
func (s Statement) WithSQL(sql string) Statement {
	s.SQL, s.Runnable = sql, sql
	if s.Node, s.Err = ParseStatement(sql); s.Err != nil {
		return s
	}
	var err error
	if s.Text, err = s.Respell(sql); err != nil {
		s.Text = sql
	}
	return s
}
