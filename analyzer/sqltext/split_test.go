package sqltext

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// outline has a line for each statement: where it is, and its text or the start of its error.
func outline(statements []Statement) []string {
	var lines []string
	for _, s := range statements {
		text := s.Text
		if s.Err != nil {
			text, _, _ = strings.Cut("error: "+s.Err.Error(), ",")
		}
		lines = append(lines, fmt.Sprintf("%d %s", s.Line, text))
	}
	return lines
}

const cutShort = "error: the statement is cut short"

func TestSplitKeepsAStatementWhole(t *testing.T) {
	for _, sql := range []string{
		`select id /* job=a;b /* ; */ ; */ from t where email = 'x;y''; z' and "a;""b" = 1`,
		`select E'a\';b', 'c\', U&'d;', $x$ $$; $x$, a$b$`,
		"select E'a'\n'\\';'",
		"select 1 -- it's;\n+ 2",
		"DO $$ BEGIN\n\\restrict k\nEND; $$",
		"CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END AS " +
			"end; SELECT 2; END",
		"CREATE FUNCTION f(begin int) RETURNS int RETURN CASE WHEN true THEN 1 END",
		"CREATE RULE r AS ON INSERT TO t DO (INSERT INTO a VALUES (1); INSERT INTO b VALUES (2))",
		"BEGIN",
	} {
		got := outline(Schema(File{Text: "\n" + sql + ";;select 9"}))
		want := []string{"2 " + sql, fmt.Sprintf("%d select 9", 2+strings.Count(sql, "\n"))}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSplitGoesOn(t *testing.T) {
	for _, c := range []struct {
		read func(...File) []Statement
		text string
		want []string
	}{
		{Schema, "\\restrict k'1\nselect 1 AS x \\gset\n\\if :x\nselect 2;\n\\endif",
			[]string{"2 select 1 AS x", "4 select 2"}},
		{Schema, "\\if false\nselect 1;\n\\if true\n\\i a\n\\else\nselect 2;\n\\endif\n\\elif on\nselect 3;\n" +
			"\\else\nselect 4;\n\\endif\nselect 5", []string{"9 select 3", "13 select 5"}},
		{Schema, "\\if :x\nselect 1;\n\\elif 0 -- never\nselect '\n\\endif';\n\\else\nselect 3;\n\\endif",
			[]string{"2 select 1", "7 select 3"}},
		{Schema, "select 1,\n\\if off\n2,\n\\endif\n3;\nselect 4",
			[]string{`1 error: syntax error at or near "\" (line 2)`, "6 select 4"}},
		{Schema, "select 1;\n\\if false\nselect 2;", []string{"1 select 1", `2 error: no \endif closes this branch`}},
		{Queries, "/* @name A */\nselect 'open\n/**\n * Finds b.\n * @name B\n */\nselect 'b'",
			[]string{"2 " + cutShort, "7 select 'b'"}},
		{Queries, "select 1\n/* a\nname: b */\n, 2\n/*\n  Finds b.\n  @name B\n*/\nselect 3",
			[]string{"1 select 1\n/* a\nname: b */\n, 2", "9 select 3"}},
		{Queries, "-- :name a :? :1\nselect 1\n-- :name- b\nselect 2\n/* @name C */\nselect 3",
			[]string{"2 select 1", "4 select 2", "6 select 3"}},
		{Schema, "COPY t (a) FROM stdin;\nit's; \\N\n\\.x\n\\.\nselect 1;",
			[]string{"1 COPY t (a) FROM stdin", "5 select 1"}},
		{Schema, "\\copy t from STDIN\nit's\n\\.\nselect 1;", []string{"4 select 1"}},
		{Schema, "\\i more.sql\nselect 'x' \\gexec\n",
			[]string{`1 error: \i is not followed: give that file as an input too`,
				`2 error: the statements that \gexec would run are not known`}},
		{Schema, "create table t (a int;\nselect 1;", []string{"1 " + cutShort, "2 select 1"}},
		{Schema, "select 'a;\nselect 1;\nselect $$ b;\nselect 2;",
			[]string{"1 " + cutShort, "2 select 1", "3 " + cutShort, "4 select 2"}},
		{Schema, "select 1;\n/* open\nselect 2;\nselect 3;",
			[]string{"1 select 1", "2 " + cutShort, "3 select 2", "4 select 3"}},
		{Queries, "-- name: A :one\nselect 1\n\n-- name: B :one\nselect 2", []string{"2 select 1", "5 select 2"}},
		{Queries, "-- name: A :one\nselect 'a\n-- name: B :one\nselect 'b';",
			[]string{"2 " + cutShort, "4 select 'b'"}},
		{Queries, "select a from t where b in ('a','b\nselect 'c';\nselect 'd';\n",
			[]string{"1 " + cutShort, "2 select 'c'", "3 select 'd'"}},
		{Queries, "select a from t where b = 'a;\nselect 'c';\nselect 'd';\n",
			[]string{"1 " + cutShort, "2 select 'c'", "3 select 'd'"}},
		{Queries, "select 1,\n2 from from;", []string{`1 error: syntax error at or near "from" (line 2)`}},
	} {
		if diff := cmp.Diff(c.want, outline(c.read(File{Text: c.text}))); diff != "" {
			t.Errorf("%q: %s", c.text, diff)
		}
	}
}

func TestDumpHeaderAndData(t *testing.T) {
	statements := Schema(File{Text: "-- PostgreSQL database dump\n\\restrict k\n" +
		"-- Dumped from database version 17.6\n" +
		"COPY t FROM stdin;\n1\n2\n\\.\nINSERT INTO \"S\".T VALUES " +
		strings.Repeat("(1),", MaxStatementBytes/4) + "(1);"})
	if diff := cmp.Diff([]string{"PostgreSQL database dump", "Dumped from database version 17.6"},
		statements[0].Comments); diff != "" {
		t.Error(diff)
	}
	table := statements[1].Node.GetInsertStmt().GetRelation()
	if statements[0].CopyData != "1\n2\n" || !statements[1].Data || table.GetSchemaname() != "S" ||
		table.GetRelname() != "t" {
		t.Errorf("data %q, table %v", statements[0].CopyData, table)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, sql := range []string{
		"CREATE USER MAPPING FOR r SERVER s OPTIONS (user 'u' 'hunter2')",
		"ALTER ROLE r PASSWORD hunter2",
		"ALTER ROLE r PASSWORD 'a'hunter2'b'",
		"ALTER ROLE r PASSWORD 'hunter2",
		"SELECT 1 $$hunter2$$",
		"SELECT 2hunter2",
	} {
		if err := Schema(File{Text: sql})[0].Err; err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", sql, err)
		}
	}
}
