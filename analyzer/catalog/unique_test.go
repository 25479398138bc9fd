package catalog_test

import (
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
)

func catalogAfter(t *testing.T, ddl string) *catalog.Catalog {
	t.Helper()
	schema := catalog.New()
	if skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Text: ddl})); len(skipped) > 0 {
		t.Fatal(skipped)
	}
	return schema
}

func TestIsUnique(t *testing.T) {
	const (
		plain   = "CREATE TABLE t (a text, b int, c int); "
		anyCase = "CREATE TABLE t (a text COLLATE any_case, b int); "
		index   = "CREATE UNIQUE INDEX ON t "
	)
	for ddl, want := range map[string]bool{
		plain + index + "(b, a)":                               true,
		plain + index + "(a) INCLUDE (c)":                      true,
		plain + index + `(a COLLATE "C")`:                      true,
		plain + index + "(a text_pattern_ops, b int4_ops)":     true,
		plain + index + "((yb_hash_code(a) % 4) ASC, a)":       true,
		anyCase + index + "(a)":                                true,
		plain + index + "(a, b, c)":                            false,
		plain + index + "(a) WHERE c > 0":                      false,
		plain + index + "(nullif(a, ''))":                      false,
		plain + index + "((yb_hash_code(c) % 4) ASC, a)":       false,
		plain + index + "(a); CREATE TABLE u () INHERITS (t)":  false,
		plain + "CREATE INDEX ON t (a)":                        false,
		plain + "ALTER TABLE t ADD UNIQUE (a) DEFERRABLE":      false,
		anyCase + index + `(a COLLATE "C")`:                    false,
		"CREATE TABLE t (a citext); " + index + "(a text_ops)": false,
		`CREATE DOMAIN d text COLLATE any_case; CREATE TABLE t (a d);
			CREATE UNIQUE INDEX ON t (a COLLATE "C")`: false,
		`CREATE TABLE t (a text) PARTITION BY LIST (a); CREATE TABLE u PARTITION OF t DEFAULT;
			CREATE UNIQUE INDEX ON ONLY t (a)`: false,
	} {
		if got := catalogAfter(t, ddl).Tables()[0].IsUnique("a", "b"); got != want {
			t.Errorf("%s: got %t", ddl, got)
		}
	}
}

func TestExactKeysAndNulls(t *testing.T) {
	table := catalogAfter(t, "CREATE TABLE t (a int NOT NULL UNIQUE, b int, c int NOT NULL, UNIQUE (b, c))").Tables()[0]
	if !table.HasUniqueKey("c", "b") || table.HasUniqueKey("a", "b") || table.HasUniqueKey("b") {
		t.Error("HasUniqueKey must match a key's columns exactly, in any order")
	}
	if !table.Indexes[0].IdentifiesRows() || table.Indexes[1].IdentifiesRows() {
		t.Error("only the key without a nullable column identifies rows")
	}
}
