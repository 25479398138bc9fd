package sqltext

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pg "github.com/pganalyze/pg_query_go/v5"
)

func ddl(t *testing.T, text string) Statement {
	t.Helper()
	s := Schema(File{Text: text})[0]
	if s.Err != nil {
		t.Fatalf("%s, read as %s: %v", text, s.SQL, s.Err)
	}
	return s
}

func TestYSQL(t *testing.T) {
	const index, table = "CREATE INDEX i ON m ", "CREATE TABLE m (a int)"
	for _, c := range []struct {
		text, postgres string
		want           Lifted
	}{
		{index + "(dev HASH, ts DESC)", index + "(dev, ts DESC)", Lifted{HashColumns: 1}},
		{index + "USING lsm ((dev) HASH)", index + "USING btree (dev)", Lifted{HashColumns: 1}},
		{index + "((a + 1) HASH)", index + "((a + 1))", Lifted{HashColumns: 1}},
		{index + "((org, lower(dev)), ts)", index + "(org, (lower(dev)), ts)", Lifted{HashColumns: 2}},
		{index + "(tag text_pattern_ops HASH)", index + "(tag text_pattern_ops)", Lifted{HashColumns: 1}},
		{"CREATE INDEX NONCONCURRENTLY ON m (a)", "CREATE INDEX ON m (a)", Lifted{Nonconcurrently: true}},
		{index + "(a ASC) SPLIT AT VALUES ((1), (2, 'x')) WHERE split", index + "(a ASC) WHERE split",
			Lifted{Split: "SPLIT AT VALUES ((1), (2, 'x'))"}},
		{index + "(a) NO TABLEGROUP", index + "(a)", Lifted{}},
		{table + " WITH (colocation='false', fillfactor=70) SPLIT INTO 8 TABLETS", table + " WITH (fillfactor=70)",
			Lifted{Split: "SPLIT INTO 8 TABLETS"}},
		{table + " WITH (colocation_id=1) TABLEGROUP G", table, Lifted{Tablegroup: "g"}},
		{"CREATE TABLE p PARTITION OF m DEFAULT SPLIT (INTO 2 TABLETS)", "CREATE TABLE p PARTITION OF m DEFAULT",
			Lifted{Split: "SPLIT (INTO 2 TABLETS)"}},
		{"CREATE TABLEGROUP g OWNER r", "", Lifted{Tablegroup: "g"}},
		{"DROP TABLEGROUP IF EXISTS g CASCADE", "", Lifted{Tablegroup: "g"}},
		{"GRANT CREATE ON TABLEGROUP g TO r", "", Lifted{Tablegroup: "g"}},
		{"CREATE TABLESPACE eu WITH (replica_placement='{}')", "", Lifted{}},
		{"ALTER TABLE ALL IN TABLESPACE a SET TABLESPACE b CASCADE",
			"ALTER TABLE ALL IN TABLESPACE a SET TABLESPACE b", Lifted{}},
	} {
		c.want.YSQL = true
		if diff := cmp.Diff(c.want, ddl(t, c.text).Lifted); diff != "" {
			t.Errorf("%s: %s", c.text, diff)
		}
		if got := Postgres("-- why\n" + c.text + ";\n"); got != "-- why\n"+c.postgres+";\n" {
			t.Errorf("%s: for PostgreSQL %s", c.text, got)
		}
	}
}

// clausesByName gives the lifted clauses of each constraint.
func clausesByName(s Statement) map[string]ConstraintClauses {
	clauses := map[string]ConstraintClauses{}
	for constraint, c := range s.Lifted.Constraints {
		clauses[constraint.Conname] = c
	}
	return clauses
}

func TestConstraintClauses(t *testing.T) {
	hash := KeyOrder{Hash: true, Ordering: pg.SortByDir_SORTBY_DEFAULT, Nulls: pg.SortByNulls_SORTBY_NULLS_DEFAULT}
	descending := KeyOrder{Ordering: pg.SortByDir_SORTBY_DESC, Nulls: pg.SortByNulls_SORTBY_NULLS_LAST}
	for text, want := range map[string]map[string]ConstraintClauses{
		"CREATE TABLE t (CONSTRAINT k PRIMARY KEY((a, hash) HASH, c DESC NULLS LAST), a int)": {
			"k": {Key: []KeyOrder{hash, hash, descending}},
		},
		"ALTER TABLE ONLY s.t ADD CONSTRAINT k PRIMARY KEY ((a))": {"k": {Key: []KeyOrder{hash}}},
		`CREATE TABLE t (a int CONSTRAINT g GENERATED ALWAYS AS (1) NOT NULL,
			b int CONSTRAINT h GENERATED ALWAYS AS (1) VIRTUAL,
			c int CONSTRAINT s GENERATED ALWAYS AS (1) STORED CONSTRAINT c CHECK (c > 0) NOT ENFORCED,
				CHECK (b > 0) ENFORCED)`: {
			"g": {Virtual: true}, "h": {Virtual: true}, "c": {NotEnforced: true},
		},
		`ALTER TABLE t ADD CONSTRAINT k PRIMARY KEY (a, r WITHOUT OVERLAPS),
			ADD CONSTRAINT f FOREIGN KEY (a, PERIOD r) REFERENCES p (a, PERIOD r) DEFERRABLE NOT ENFORCED`: {
			"k": {WithoutOverlaps: true}, "f": {Period: true, NotEnforced: true},
		},
	} {
		if diff := cmp.Diff(want, clausesByName(ddl(t, text))); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestNamedNotNull(t *testing.T) {
	commands := ddl(t, `ALTER TABLE t ADD CONSTRAINT n NOT NULL "A" NOT VALID, ALTER b SET EXPRESSION AS (1),
		ALTER CONSTRAINT f NOT ENFORCED`)
	var got []CommandClauses
	for _, command := range commands.Node.GetAlterTableStmt().Cmds {
		got = append(got, commands.Lifted.Commands[command.GetAlterTableCmd()])
	}
	if diff := cmp.Diff([]CommandClauses{{}, {SetExpression: true}, {NotEnforced: true, KeepsTiming: true}},
		got); diff != "" {
		t.Error(diff)
	}
	c := commands.Node.GetAlterTableStmt().Cmds[0].GetAlterTableCmd().Def.GetConstraint()
	if c.Contype != pg.ConstrType_CONSTR_NOTNULL || c.Conname != "n" || c.Keys[0].GetString_().Sval != "A" ||
		!c.SkipValidation {
		t.Error(c)
	}
}

func TestNewerQueries(t *testing.T) {
	const merge = "MERGE INTO t USING s ON a = b WHEN "
	for _, c := range [][2]string{
		{"SELECT ts AT LOCAL", "SELECT ts AT TIME ZONE current_setting('TimeZone')"},
		{"DELETE FROM t RETURNING WITH (OLD AS o, NEW AS n) o.a, n.*", "DELETE FROM t RETURNING OLD.a, NEW.*"},
		{merge + "NOT MATCHED BY SOURCE THEN DELETE RETURNING WITH (OLD AS o) o.a", merge + "MATCHED THEN DELETE"},
		{merge + "NOT MATCHED BY TARGET THEN DO NOTHING", merge + "NOT MATCHED THEN DO NOTHING"},
		{
			"SELECT json_value(doc, '$.a' PASSING b AS x RETURNING numeric(5, 2) DEFAULT 0 ON ERROR)",
			"SELECT json_value(doc, '$.a' , b)::numeric(5, 2)",
		},
		{
			"SELECT json_query(doc FORMAT JSON, '$' WITH WRAPPER), json_exists(error, '$' FALSE ON ERROR)",
			"SELECT json_query(doc, '$'), json_exists(error, '$')",
		},
		{
			"SELECT * FROM t, JSON_TABLE(doc, '$[*]' COLUMNS (n FOR ORDINALITY, " +
				"NESTED PATH '$.b' COLUMNS (path text PATH '$'))) j",
			"SELECT * FROM t, JSON_TABLE(doc, '$[*]') j (n integer, path text)",
		},
	} {
		text, want := c[0], c[1]
		if s := query(t, text); s.SQL != want || s.Runnable != text || !s.Lifted.Approximate {
			t.Errorf("%s: got %s", text, s.SQL)
		}
	}
}

func TestOrdinaryNamesAreNotLifted(t *testing.T) {
	for _, text := range []string{
		"CREATE TABLE split (hash text, virtual int, period int, enforced bool DEFAULT false, tablegroup int, " +
			"PRIMARY KEY (hash, period))",
		"CREATE TABLE t (a int REFERENCES enforced, CONSTRAINT enforced CHECK (NOT enforced), FOREIGN KEY (a, " +
			"period) REFERENCES p)",
		"CREATE TABLE t AS SELECT split(a), tablegroup x FROM u",
		"CREATE INDEX hash ON t USING hash (hash) WHERE tablegroup IS NULL",
		"CREATE INDEX ON t ((a), (b + 1) DESC, hash(c), d COLLATE hash)",
		"ALTER TABLE t ADD enforced bool, DROP tablegroup CASCADE, ALTER enforced SET NOT NULL",
		"ALTER TABLE t RENAME tablegroup TO split",
		"GRANT SELECT ON tablegroup TO r",
		"SELECT at local FROM t",
		"SELECT a, at local, json_value(a, b) FROM t",
		"INSERT INTO json_value (a, b) SELECT 1, 2",
	} {
		if s := ddl(t, text); s.SQL != text || s.Lifted.YSQL || Postgres(text) != text {
			t.Errorf("%s became %s", text, s.SQL)
		}
	}
}

func TestLiftingKeepsLines(t *testing.T) {
	err := Schema(File{Text: "CREATE INDEX ON t (a) SPLIT\nINTO 2\nTABLETS\nWHERE WHERE"})[0].Err
	if err == nil || !strings.HasSuffix(err.Error(), "(line 4)") {
		t.Error(err)
	}
}
