package scratch

import "testing"

func TestWithoutTablespaces(t *testing.T) {
	for sql, want := range map[string]string{
		`CREATE TABLE t (a int) TABLESPACE "E u"`:                         "CREATE TABLE t (a int) ",
		"CREATE INDEX i ON t (a) TABLESPACE eu WHERE tablespace":          "CREATE INDEX i ON t (a)  WHERE tablespace",
		"CREATE TABLE t (a int UNIQUE USING INDEX TABLESPACE eu, b text)": "CREATE TABLE t (a int UNIQUE , b text)",
		"ALTER TABLE t SET TABLESPACE eu":                                 "ALTER TABLE t SET TABLESPACE pg_default",
	} {
		if got := WithoutTablespaces(sql); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, sql := range []string{
		"CREATE TABLE t (tablespace text)", "ALTER TABLE t ADD tablespace text",
		"CREATE INDEX ON tablespace USING btree (a)", "CREATE VIEW v AS SELECT tablespace FROM t",
	} {
		if got := WithoutTablespaces(sql); got != sql {
			t.Errorf("%q became %q", sql, got)
		}
	}
}
