package workload_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/workload"
	"schemagen/internal/pgtest"
)

func TestMain(m *testing.M) {
	pgtest.Settings["shared_preload_libraries"] = "pg_stat_statements"
	pgtest.Settings["logging_collector"] = "on"
	pgtest.Main(m)
}

var wantCalls = map[string]float64{
	`SELECT id, "名|前" || $1 FROM t WHERE at > now() - interval $2 AND id IN ($3, $4) ORDER BY 1`: 2,
	`UPDATE t SET at = now() WHERE id = $1`:                                                      1,
}

func runQueries(db *pgtest.DB) {
	db.MustExec(`CREATE TABLE t (id int, "名|前" text, at timestamptz)`)
	for _, list := range []string{"1, -2", "3, 4, 5"} {
		db.MustExec("SELECT id, \"名|前\" || 'secret\n\"a\",b'\n\tFROM t -- secret +\n\n" +
			"  WHERE at > now() - interval '1 day' AND id IN (" + list + ") ORDER BY 1")
	}
	db.MustExec("UPDATE t SET at = now() WHERE id = $1", 7)
}

// callsIn gives the calls of the queries on the test's table.
func callsIn(t *testing.T, text string) map[string]float64 {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	w, err := workload.Read("", []string{path})
	if err != nil || len(w.Skipped) > 0 {
		t.Fatalf("%v, %v in\n%.2000s", err, w, text)
	}
	calls := map[string]float64{}
	for _, q := range w.Queries {
		if strings.Contains(q.Text, " t ") && q.TotalMS > 0 {
			calls[q.Text] = q.Calls
		}
	}
	return calls
}

func TestExportsOfARealServer(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()")
	runQueries(db)
	db.MustExec("CREATE TABLE saved AS SELECT * FROM pg_stat_statements")
	const aligned = `\pset format aligned \pset tuples_only off `
	for _, layout := range []string{
		aligned, aligned + `\pset border 2`, aligned + `\pset linestyle unicode`, aligned + `\x`,
		aligned + `\x \pset linestyle unicode`,
		aligned + `\x \pset border 2`, aligned + `\pset format wrapped \pset columns 70`, aligned + `\C Slowest`,
		aligned + `\pset format unaligned`, aligned + `\pset format csv`,
	} {
		for _, columns := range []string{"*", "query, calls, total_exec_time", "calls, mean_exec_time, query"} {
			export := db.MustScript(layout + "\nSELECT " + columns + " FROM saved;")
			if diff := cmp.Diff(wantCalls, callsIn(t, export)); diff != "" {
				t.Errorf("%s, %s: %s\n%.2000s", layout, columns, diff, export)
			}
		}
	}
	for _, query := range []string{"json_agg(s)", "jsonb_pretty(jsonb_agg(s))", "row_to_json(s)"} {
		if diff := cmp.Diff(wantCalls, callsIn(t, db.MustScript("SELECT "+query+" FROM saved s"))); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
}

func TestLogsOfARealServer(t *testing.T) {
	db := pgtest.Database(t)
	formats := []string{"stderr", "csvlog", "jsonlog"}
	if db.Server.Version < 15 {
		formats = formats[:2]
	}
	db.MustExec("ALTER SYSTEM SET log_destination = '" + strings.Join(formats, ",") + "'")
	db.MustExec("SELECT pg_reload_conf()")
	await := func(format, want string) string {
		for range 600 {
			db.MustExec("SET log_min_duration_statement = 0; SELECT '" + want + "'")
			log := db.MustRows("SELECT coalesce(pg_read_file(pg_current_logfile('" + format + "')), '')")[0]
			if before, _, found := strings.Cut(log, want); found {
				return before[:strings.LastIndex(before, "\n")+1]
			}
			time.Sleep(50 * time.Millisecond)
		}
		t.Fatalf("nothing reached the %s log", format)
		return ""
	}
	await(formats[len(formats)-1], "started")
	runQueries(db)
	for _, format := range formats {
		log := await(format, "finished")
		if format == "stderr" {
			// Until the collector has opened the other files, their lines land in this one.
			_, log, _ = strings.Cut(log[strings.LastIndex(log, "started"):], "\n")
		}
		if diff := cmp.Diff(wantCalls, callsIn(t, log)); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
	}
}
