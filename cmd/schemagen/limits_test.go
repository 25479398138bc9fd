package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// numbered repeats a text in which {i} counts from 0 and {next} from 1.
func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.NewReplacer("{i}", fmt.Sprint(i), "{next}", fmt.Sprint(i+1)).Replace(format))
	}
	return out.String()
}

// Without its bound, each of these would crash or outlast the test's deadline.
func TestOutsizedInputCostsOnlyItself(t *testing.T) {
	for name, c := range map[string]struct{ schema, workload, want string }{
		"deep expression": {"", "SELECT " + strings.Repeat("1 + ", 100_000) + "1", "nests deeper"},
		"long list": {"", "SELECT id FROM t WHERE id IN (" + numbered("{i}, ", 100_000) + "0)",
			"Understood 2 of 2"},
		"circular view": {"CREATE VIEW v AS TABLE t; CREATE OR REPLACE VIEW v AS TABLE v;", "TABLE v",
			"refers to itself"},
		"doubling views": {
			"CREATE VIEW v0 AS TABLE t;" + numbered("CREATE VIEW v{next} AS TABLE v{i} UNION ALL TABLE v{i};", 60),
			"TABLE v60", "more than",
		},
		"doubling heirs": {
			"CREATE TABLE a0 (x int); CREATE TABLE b0 (x int);" +
				numbered("CREATE TABLE a{next} () INHERITS (a{i}, b{i}); CREATE TABLE b{next} () INHERITS (a{i}, "+
					"b{i});", 40),
			"SELECT FROM a0 WHERE x = $1; SELECT FROM a40 WHERE x = $1", "Understood 3 of 3",
		},
		"wide table":  {"CREATE TABLE w (" + numbered("c{i} int, ", 50_000) + "c int);", "", "at most 1600 columns"},
		"open quotes": {strings.Repeat("/* x;\n", 100_000), "", "too many quotes"},
		"many lifts": {"ALTER TABLE t ADD CHECK (true)" + strings.Repeat(", ADD CHECK (true) NOT ENFORCED", 50_000),
			strings.Repeat("MERGE INTO ", 50_000), "more than the limit"},
	} {
		dir := t.TempDir()
		for file, text := range map[string]string{
			"schema.sql":   "CREATE TABLE t (id int PRIMARY KEY, a int);\n" + c.schema,
			"workload.sql": "SELECT id FROM t WHERE a = $1;\n" + c.workload,
		} {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		var out bytes.Buffer
		status := run(t.Context(), []string{"plan", "-C", dir, "--schema", "schema.sql", "--workload", "workload.sql"},
			&out, &out)
		if status != 0 || !strings.Contains(out.String(), c.want) ||
			!strings.Contains(out.String(), "ON public.t (a)") {
			t.Errorf("%s: exit %d\n%.2000s", name, status, &out)
		}
	}
}
