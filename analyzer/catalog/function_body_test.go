package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func functionAfter(t *testing.T, rest string) (*catalog.Function, *catalog.Table) {
	t.Helper()
	schema := catalogAfter(t, "CREATE TABLE t (a int);\nCREATE FUNCTION f() RETURNS int "+rest)
	return schema.Functions[0], schema.Tables()[0]
}

func TestFunctionStatements(t *testing.T) {
	for body, want := range map[string]string{
		"LANGUAGE sql AS $$\nINSERT INTO t VALUES (1) ON CONFLICT DO NOTHING;\n\nSELECT 1 $$": `
			3 INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING
			5 SELECT 1`,
		"BEGIN ATOMIC\nDELETE FROM t;\nRETURN 1;\nEND; ALTER TABLE t RENAME TO u": `
			3 DELETE FROM public.u t
			4 SELECT 1 into [{<result> }]`,
		"RETURN 1 + 1":                 "2 SELECT 1 + 1 into [{<result> }]",
		"LANGUAGE plperl AS 'return'":  "2 a function in plperl cannot be read",
		"LANGUAGE plpgsql AS 'SELECT'": "2 expected ;",
		`LANGUAGE plpgsql AS $$
		DECLARE n int := 1; c CURSOR FOR SELECT a FROM t; r t%ROWTYPE;
		BEGIN
			r.a := 2; -- DELETE FROM t;
			IF EXISTS (SELECT FROM t) THEN UPDATE t SET a = 3 RETURNING a INTO STRICT n, r.a;
			ELSIF n > 0 THEN PERFORM g(); END IF;
			FOR r IN EXECUTE 'TABLE ' || 't' USING n LOOP EXIT WHEN n = 4; END LOOP;
			RETURN QUERY SELECT 5;
		EXCEPTION WHEN others THEN RAISE NOTICE '%', n USING HINT = 'x';
		END $$`: `
			3 SELECT 1 into [{n }]
			3 SELECT a FROM t
			5 SELECT 2 into [{r a}]
			6 SELECT EXISTS (SELECT FROM t)
			6 UPDATE t SET a = 3 RETURNING a into [{n } {r a}]
			7 SELECT n > 0
			7 SELECT g()
			8 execute SELECT 'TABLE ' || 't' into [{r }]
			8 SELECT n = 4
			9 SELECT 5
			10 SELECT '%', n`,
	} {
		function, _ := functionAfter(t, body)
		got := lists.Map(function.Statements(), summarize)
		if diff := cmp.Diff(strings.Split(strings.TrimSpace(want), "\n\t\t\t"), got); diff != "" {
			t.Errorf("%s:\n%s", body, diff)
		}
	}
}

func summarize(statement catalog.FunctionStatement) string {
	text, _ := tree.Deparse(statement.Node)
	if statement.Err != nil {
		text = statement.Err.Error()
	}
	if statement.Dynamic {
		text = "execute " + text
	}
	if statement.Into != nil {
		text += fmt.Sprint(" into ", statement.Into)
	}
	return fmt.Sprint(statement.Line, " ", text)
}

func TestMentions(t *testing.T) {
	for body, want := range map[string]bool{
		"EXECUTE format('CREATE TABLE %I PARTITION\nOF T', x);":         true,
		"EXECUTE 'ALTER ''' || x || ''' partition of \"public\".t';":    true,
		"CREATE TABLE p PARTITION OF other.t DEFAULT;":                  false,
		"CREATE TABLE p PARTITION OF t_1 DEFAULT;":                      false,
		"DELETE FROM t; -- removes the rows of a partition of the past": false,
	} {
		function, table := functionAfter(t, "LANGUAGE plpgsql AS $$ BEGIN "+body+"\nEND $$")
		if got := function.Mentions("partition", "of") && function.MentionsTable(table); got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
}
