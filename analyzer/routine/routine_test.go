package routine

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/testkit"
)

const schemaSQL = `CREATE TABLE t (id int, a int, b int); CREATE TABLE log (t_id int); CREATE TABLE guarded (id int);
CREATE FUNCTION by_a(p int, int) RETURNS int LANGUAGE sql AS 'SELECT id FROM t WHERE b = $2 AND a IN (p, by_a.p)';
CREATE FUNCTION atomic(p numeric) RETURNS int BEGIN ATOMIC SELECT id FROM t WHERE a = p; END;
CREATE PROCEDURE again(n int) LANGUAGE plpgsql AS $$ DECLARE v int; BEGIN
  SELECT id INTO v FROM t WHERE a = n AND b = 7;
  v := (SELECT max(id) FROM t WHERE b = v);
  IF v > 0 THEN CALL again(n - 1); END IF;
  EXECUTE 'DELETE FROM log WHERE t_id = $1' USING v;
  EXECUTE format('DELETE FROM %I', v);
END $$;
CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM log WHERE t_id = NEW.id; RETURN NEW; END $$;
CREATE TRIGGER tidy AFTER UPDATE OF a ON t FOR EACH ROW EXECUTE FUNCTION tidy();
CREATE FUNCTION batch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM log USING gone WHERE t_id = gone.id; RETURN NULL; END $$;
CREATE TRIGGER batch AFTER DELETE ON t REFERENCING OLD TABLE AS gone EXECUTE FUNCTION batch();
CREATE VIEW v AS SELECT atomic(id) FROM log, (VALUES (1)) x (id);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON guarded USING (atomic(id) > 0)`

func expand(t *testing.T, text string) (*workload.Workload, Added) {
	t.Helper()
	schema := catalog.New()
	if skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Path: "s.sql", Text: schemaSQL})); len(skipped) > 0 {
		t.Fatal(skipped)
	}
	w, err := workload.Read(testkit.Folder(t, testkit.Files{"input": text}), []string{"input"})
	if err != nil || len(w.Skipped) > 0 {
		t.Fatal(err, w)
	}
	return w, Expand(schema, w)
}

func TestStatementsThatTheWorkloadReaches(t *testing.T) {
	const atomic = "line 3, 1x 0ms: SELECT id FROM public.t WHERE a = $1::numeric"
	for text, want := range map[string][]string{
		"-- calls: 5\nSELECT by_a(1, 2), by_a(3, 4);\n-- calls: 2\nSELECT * FROM by_a(1, 2)": {
			"line 2, 7x 0ms: SELECT id FROM t WHERE b = $1 AND a IN ($2, $3)",
		},
		"SELECT * FROM v;":        {atomic},
		"SELECT id FROM guarded;": {atomic},
		"CALL again(3);": {
			"line 5, 1x 0ms: SELECT id FROM t WHERE a = $1 AND b = 7",
			"line 6, 1x 0ms: SELECT (SELECT max(id) FROM t WHERE b = $1)",
			"line 8, 1x 0ms: DELETE FROM log WHERE t_id = $1", "s.sql:9: the SQL is built at run time",
		},
		"-- calls: 4\n-- total-ms: 8\nUPDATE t SET a = 1;": {"line 12, 4x 8ms: DELETE FROM log WHERE t_id = $1"},
		"DELETE FROM t;": {"line 15, 1x 0ms: DELETE FROM log USING gone WHERE t_id = gone.id"},
		"UPDATE t SET b = 1; INSERT INTO t VALUES (1); SELECT by_a(1)": nil,
		// As pg_stat_statements lists them under track = all, here without their caller.
		"query,calls,total_time\nSELECT id        FROM t WHERE a = n AND b = $3,9,2\n" +
			"v := (SELECT max(id) FROM t WHERE b = v),8,1\n": {
			"line 5, 9x 2ms: SELECT id FROM t WHERE a = $1 AND b = 7",
			"line 6, 8x 1ms: SELECT (SELECT max(id) FROM t WHERE b = $1)",
		},
		"query,calls,total_time\n(SELECT max(id) FROM t WHERE b = v),8,1\n": {
			"line 6, 8x 1ms: SELECT (SELECT max(id) FROM t WHERE b = $1)",
		},
		"query,calls,total_time\nUPDATE t SET a = $1,2,9\nDELETE FROM log WHERE t_id = NEW.id,50,7\n": {
			"line 12, 50x 7ms: DELETE FROM log WHERE t_id = $1",
		},
	} {
		w, added := expand(t, text)
		var got []string
		for _, q := range w.Queries {
			if q.Inside != nil {
				got = append(got, fmt.Sprintf("line %d, %gx %gms: %s", q.Line, q.Calls, q.TotalMS, q.Runnable))
			}
		}
		for _, skip := range added.Unread {
			got = append(got, skip.Position.String()+": "+skip.Reason)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestARewriteGetsItsVariablesBack(t *testing.T) {
	w, _ := expand(t, "SELECT by_a(1, 2);")
	if got, err := w.Queries[1].Respell("SELECT $3, $2, $1"); got != "SELECT by_a.p, p, $2" {
		t.Error(got, err)
	}
}
