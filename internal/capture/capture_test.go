package capture

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/internal/pgtest"
)

func TestMain(m *testing.M) {
	pgtest.Settings["shared_preload_libraries"] = "pg_stat_statements"
	pgtest.Main(m)
}

const shop = `
CREATE TABLE orders (id int PRIMARY KEY, status text, note text);
INSERT INTO orders SELECT g, 'secret' || g % 4, CASE WHEN g % 2 = 0 THEN 'secret' END FROM generate_series(1, 1000) g;
CREATE TABLE events (id int, day int) PARTITION BY RANGE (day);
CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (3);
CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM (3) TO (10);
INSERT INTO events SELECT g, g % 10 FROM generate_series(1, 500) g;
CREATE TABLE untouched (id int);
ANALYZE orders, events_1, events_2;`

func save(t *testing.T, url, dir string) *Capture {
	t.Helper()
	c, err := Read(t.Context(), url)
	if err == nil {
		err = c.Save(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCaptureReadsBackWithoutValues(t *testing.T) {
	db, dir := pgtest.Database(t), t.TempDir()
	db.MustExec(shop)
	db.MustExec(`CREATE SCHEMA "Ext"; CREATE EXTENSION pg_stat_statements SCHEMA "Ext"; CREATE ROLE capture_app PASSWORD 'secret'`)
	for _, list := range []string{"'secret1', 'secret2'", "'a', 'b', 'c'", "'a', 'b', 'c', 'd'"} {
		db.MustExec("-- name: ByStatus :many\nSELECT id /* user=secret */ FROM orders WHERE status IN (" + list + ") AND now() > date '2020-01-01'")
	}
	save(t, db.URL(), dir)
	save(t, db.URL(), dir)

	for _, name := range []string{WorkloadFile, StatsFile} {
		if content, _ := os.ReadFile(filepath.Join(dir, name)); strings.Contains(string(content), "secret") || strings.Contains(string(content), "pg_catalog.pg_") {
			t.Errorf("%s holds a value or capture's own queries:\n%s", name, content)
		}
	}
	w, err := workload.Read(dir, []string{"."})
	if err != nil || len(w.Skipped) > 0 {
		t.Fatal(err, w)
	}
	calls := map[string]float64{}
	for _, q := range w.Queries {
		if strings.HasPrefix(q.Text, "SELECT id") && q.TotalMS > 0 {
			calls[q.Runnable] = q.Calls
		}
	}
	if diff := cmp.Diff(map[string]float64{"SELECT id FROM orders WHERE status IN ($1, $2) AND now() > $3::date": 3}, calls); diff != "" {
		t.Error(diff)
	}
}

func TestCaptureWithoutTheExtensionSavesStatistics(t *testing.T) {
	db, dir := pgtest.Database(t), t.TempDir()
	db.MustExec(shop)
	// A lock that a migration holds must not stall the capture.
	if _, err := db.Session().Exec(t.Context(), "BEGIN; LOCK orders"); err != nil {
		t.Fatal(err)
	}
	c := save(t, db.URL(), dir)
	if c.Workload != nil || !strings.Contains(strings.Join(c.Warnings, "\n"), "CREATE EXTENSION pg_stat_statements") {
		t.Errorf("workload %v, warnings %q", c.Workload, c.Warnings)
	}
	got, err := stats.Read(filepath.Join(dir, StatsFile))
	if err != nil {
		t.Fatal(err)
	}
	orders, events := got[catalog.Name{Schema: "public", Name: "orders"}], got[catalog.Name{Schema: "public", Name: "events"}]
	if diff := cmp.Diff(stats.Column{Width: 4, Distinct: 1000, Correlation: 1}, orders.Columns["id"]); diff != "" {
		t.Error(diff)
	}
	if orders.Rows != 1000 || orders.Bytes == 0 || orders.Columns["status"].Distinct != 4 || orders.Columns["note"].NullFraction != 0.5 {
		t.Errorf("orders: %+v", orders)
	}
	if events.Rows != 500 || events.Columns["id"].Distinct != 500 {
		t.Errorf("events: %+v", events)
	}
	if table, known := got[catalog.Name{Schema: "public", Name: "untouched"}]; known {
		t.Errorf("a table that was never analyzed passes for a small one: %+v", table)
	}
}

func TestSaveKeepsOtherFiles(t *testing.T) {
	for _, name := range []string{WorkloadFile, StatsFile} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte("SELECT 1"), 0o644); err != nil {
			t.Fatal(err)
		}
		err := (&Capture{Workload: &workload.Workload{}}).Save(dir)
		if files, _ := os.ReadDir(dir); err == nil || len(files) != 1 {
			t.Errorf("%s: error %v, files %v", name, err, files)
		}
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	db := pgtest.Database(t)
	for _, url := range []string{
		db.As(db.User(), "secret").URL(),
		"postgres://app:sec%zzret@" + db.Host() + ":" + db.Port() + "/shop",
		"host=" + db.Host() + " port=" + db.Port() + " password='secret",
	} {
		if _, err := Read(t.Context(), url); err == nil || strings.Contains(err.Error(), "sec") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
