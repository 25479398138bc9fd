package workload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/testkit"
)

const labelled = `CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TABLE t (id int, tenant int DEFAULT 1, note text, mood mood, sent bool, doc jsonb, at timestamptz,
  state varchar CHECK (state::text = ANY (ARRAY['new'::varchar, 'open'::varchar, 'done'::varchar]::text[])));
CREATE INDEX ON t (left(note, 3))`

// logOf logs a statement so many times, with the number of the call in the place of #.
func logOf(calls int, sql string) string {
	var log strings.Builder
	for i := range calls {
		log.WriteString("LOG:  duration: 1 ms  statement: " + strings.ReplaceAll(sql, "#", fmt.Sprint(i+100)) + "\n")
	}
	return log.String()
}

func restored(t *testing.T, files testkit.Files) []string {
	t.Helper()
	w, err := Read(testkit.Folder(t, files), []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	schema := catalog.New()
	replay.Apply(schema, sqltext.Schema(sqltext.File{Text: labelled}))
	w.RestoreConstants(schema)
	return summary(w)
}

func TestStructureIsKept(t *testing.T) {
	for _, sql := range []string{
		"select id from t where state = 'new' and id > # order by at limit 1",
		"select id from t where state in ('new', 'open', 'done') and id = #",
		"select id from t where state = any('{new,open}') and mood <> 'calm'::mood and sent = false and id = #",
		"select id from t where doc->'address'->>'zip' = '#' or doc['kind'] is null",
		"select id from t where to_tsvector('english', coalesce(note, '') || ' ') @@ to_tsquery('english', '#')",
		"select date_trunc('day', at at time zone 'Europe/Oslo'), count(1) from t where id = #",
		"delete from t where at < now() - interval '7 days' and id = #",
		"select id from t where note ilike '%' || '#' || '%' and left(note, 3) is null",
		"select id from (select id, row_number() over () as rn from t where id > #) s where rn = 1",
		"insert into t (id, state) values (#, 'new')",
	} {
		want := strings.NewReplacer("'#'", "$1", "#", "$1").Replace(sql)
		if got := restored(t, testkit.Files{"a.log": logOf(40, sql)}); !cmp.Equal(got, []string{"40x 40ms " + want}) {
			t.Errorf("%s\nreads as %q", sql, got)
		}
	}
}

func TestDataIsNeverKept(t *testing.T) {
	const byState = "select id from t where state = "
	for name, log := range map[string]string{
		"one value in every call": logOf(40,
			"update t set note = 'x', tenant = 1 where id = 1 and doc @> '{\"a\": 1}' "+
				"and doc ? 'x' and at > '2030-01-01' and doc->>$1 = 'x' and f('x', 1)"),
		"a label of another column": logOf(40, "select id from t where note = 'new'"),
		"an unknown label":          logOf(40, byState+"'x'"),
		"half a list":               logOf(40, "select id from t where state in ('new', 'open', 'x')"),
		"labels that vary":          logOf(20, byState+"'new'") + logOf(20, byState+"'open'"),
		"few calls":                 logOf(4, byState+"'new' and sent = true limit 1"),
		"a key like an address":     logOf(40, "select doc->>'ann@example.com', doc->'4711', doc->'u4711' from t"),
		"keys that vary":            logOf(40, "select doc->>'k#' from t"),
		"many frequent keys": logOf(20, "select doc->'ann'") + logOf(20, "select doc->'bo'") +
			logOf(20, "select doc->'cy'") + logOf(20, "select doc->'di'"),
		"text in a unit's place": logOf(40,
			"select date_trunc('x', at at time zone 'x y'), 'x'::interval, 'x' || note"),
		"an export's one sample": "query,calls\n" + byState + "'new' limit 1,5000\n",
	} {
		for _, line := range restored(t, testkit.Files{"a.log": log}) {
			for _, token := range sqltext.Tokens(line[strings.Index(line, "ms ")+3:]) {
				if token.Kind == sqltext.String || token.Kind == sqltext.Number || token.Is("true") {
					t.Errorf("%s: %s is kept in %s", name, token.Text, line)
				}
			}
		}
	}
}

func TestInputsAreJoinedByShape(t *testing.T) {
	const (
		poll   = "select id from t where state = 'new' and id > # limit 5"
		export = "query,calls,total_time\nSELECT id FROM t WHERE state = $1 AND id > $2 LIMIT $3,1000,500\n"
	)
	kept := strings.Replace(poll, "#", "$1", 1)
	written := strings.Replace(poll, "#", ":after", 1)
	other := strings.Replace(written, "new", "open", 1)
	for name, c := range map[string]struct {
		files testkit.Files
		want  []string
	}{
		"export and log":  {testkit.Files{"a.csv": export, "b.log": logOf(20, poll)}, []string{"1000x 500ms " + kept}},
		"export and file": {testkit.Files{"a.csv": export, "q.sql": written}, []string{"1000x 500ms " + written}},
		"capture and file": {testkit.Files{"q.sql": written, "w.sql": CaptureHeader +
			"\n\n-- calls: 9\n-- total-ms: 3\nselect id from t where state=$1 and id>$2 limit $3;"},
			[]string{"9x 3ms " + written}},
		"the log says which query ran": {testkit.Files{
			"a.csv": export, "q.sql": written + ";\n" + other,
			"b.log": logOf(30, poll) + logOf(10, strings.Replace(poll, "new", "open", 1)),
		}, []string{"750x 375ms " + written, "250x 125ms " + other}},
		"calls that no file has stay": {testkit.Files{"q.sql": other, "b.log": logOf(20, poll)},
			[]string{"1x 0ms " + other, "20x 20ms " + kept}},
		"lists and typed constants": {testkit.Files{
			"q.sql": "select id from t where id in (:a) and at > now() - interval '1 day'",
			"a.csv": "query,calls\n\"select id from t where id in ($1, $2, $3) and at > now() - interval $4\",7\n",
		}, []string{"7x 0ms select id from t where id in (:a) and at > now() - interval '1 day'"}},
		"two keys are two statements": {testkit.Files{
			"b.log": logOf(30, "select doc->>'email'") + logOf(10, "select doc->>'phone'"),
		}, []string{"30x 30ms select doc->>'email'", "10x 10ms select doc->>'phone'"}},
	} {
		if diff := cmp.Diff(c.want, restored(t, c.files)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
