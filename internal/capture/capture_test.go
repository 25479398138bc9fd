package capture

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
)

func TestMain(m *testing.M) {
	pgtest.Settings["shared_preload_libraries"] = "pg_stat_statements"
	pgtest.Main(m)
}

const shop = `
CREATE TABLE orders (id int PRIMARY KEY, status text, note text);
INSERT INTO orders SELECT g, 'secret' || g % 4, CASE WHEN g % 2 = 0 THEN 'secret' END
FROM generate_series(1, 1000) g;
CREATE TABLE events (id int, day int) PARTITION BY RANGE (day);
CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (3);
CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM (3) TO (10);
INSERT INTO events SELECT g, g % 10 FROM generate_series(1, 500) g;
CREATE TABLE untouched (id int);
CREATE TABLE pulses (id int);
CREATE TABLE chunk () INHERITS (pulses);
INSERT INTO chunk SELECT generate_series(1, 300);
ANALYZE orders, events_1, events_2, pulses, chunk;`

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
	db.MustExec(`CREATE SCHEMA "Ext"; CREATE EXTENSION pg_stat_statements SCHEMA "Ext";
		CREATE ROLE capture_app PASSWORD 'secret'`)
	for _, list := range []string{"'secret1', 'secret2'", "'a', 'b', 'c'", "'a', 'b', 'c', 'd'"} {
		db.MustExec("-- name: ByStatus :many\nSELECT id /* user=secret */ FROM orders WHERE status IN (" + list +
			") AND now() > date '2020-01-01'")
	}
	save(t, db.URL(), dir)
	save(t, db.URL(), dir)

	for _, name := range []string{WorkloadFile, StatsFile} {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		if strings.Contains(string(content), "secret") || strings.Contains(string(content), "pg_catalog.pg_") {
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
	want := map[string]float64{"SELECT id FROM orders WHERE status IN ($1, $2) AND now() > $3::date": 3}
	if diff := cmp.Diff(want, calls); diff != "" {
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
	table := func(name string) stats.Table { return got[catalog.Name{Schema: "public", Name: name}] }
	orders, events := table("orders"), table("events")
	if rows := table("pulses").Rows; rows != 300 {
		t.Errorf("a parent has %v rows, want its child's 300", rows)
	}
	if diff := cmp.Diff(stats.Column{Width: 4, Distinct: 1000, Correlation: 1}, orders.Columns["id"]); diff != "" {
		t.Error(diff)
	}
	if orders.Rows != 1000 || orders.Bytes == 0 ||
		orders.Columns["status"].Distinct != 4 || orders.Columns["note"].NullFraction != 0.5 {
		t.Errorf("orders: %+v", orders)
	}
	if events.Rows != 500 || events.Columns["id"].Distinct != 500 {
		t.Errorf("events: %+v", events)
	}
	if got := orders.Columns["status"].Frequencies; !cmp.Equal(got, []float64{0.25, 0.25, 0.25, 0.25}) {
		t.Errorf("the frequencies of four even values: %v", got)
	}
	if table, known := got[catalog.Name{Schema: "public", Name: "untouched"}]; !known || table.Rows != 0 {
		t.Errorf("an empty table is not listed as empty: %+v", table)
	}
}

func TestATableWithoutACountIsNotTakenForEmpty(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec(`SET track_counts = off; CREATE TABLE restored AS SELECT 1 AS id; CREATE TABLE locked (id int);
		CREATE TABLE parent (id int) PARTITION BY LIST (id); CREATE TABLE vacant PARTITION OF parent FOR VALUES IN (1);
		CREATE TABLE filled PARTITION OF parent DEFAULT; INSERT INTO parent VALUES (2)`)
	if _, err := db.Session().Exec(t.Context(), "BEGIN; LOCK locked"); err != nil {
		t.Fatal(err)
	}
	got := save(t, db.URL(), t.TempDir()).Stats
	if _, listed := got[catalog.Name{Schema: "public", Name: "vacant"}]; !listed || len(got) != 1 {
		t.Errorf("want only the empty partition, got %v", got)
	}
}

func TestCaptureSavesCountersAndIndexes(t *testing.T) {
	db := pgtest.Database(t)
	conn := db.Session()
	for _, sql := range []string{
		shop, "CREATE INDEX events_id ON events (id); CREATE INDEX orders_idle ON orders (note); ANALYZE",
		"UPDATE orders SET status = 'a' WHERE id = 1000; DELETE FROM orders WHERE id < 4",
		"SET enable_seqscan = off; SELECT FROM events WHERE id = 7",
	} {
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := conn.Exec(t.Context(), "CREATE UNIQUE INDEX CONCURRENTLY broken ON orders (status)"); err == nil {
		t.Fatal("the build did not fail")
	}
	_ = conn.Close(t.Context()) // A session reports its counts when it ends.
	var orders, events stats.Table
	for range 100 {
		got := save(t, db.URL(), t.TempDir()).Stats
		orders = got[catalog.Name{Schema: "public", Name: "orders"}]
		events = got[catalog.Name{Schema: "public", Name: "events"}]
		if orders.Activity.Deletes > 0 && events.Indexes["events_id"].Scans > 0 {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	if a := *orders.Activity; a.Inserts != 1000 || a.Updates != 1 || a.HOTUpdates != 1 || a.Deletes != 3 || a.Days > 1 {
		t.Errorf("orders: %+v", a)
	}
	if idle := orders.Indexes["orders_idle"]; idle.Bytes == 0 || idle.Scans != 0 || idle.Invalid ||
		orders.Indexes["orders_pkey"].Scans == 0 || !orders.Indexes["broken"].Invalid {
		t.Errorf("orders: %+v", orders.Indexes)
	}
	if whole := events.Indexes["events_id"]; whole.Scans < 2 || whole.Bytes == 0 || events.Activity.Inserts != 500 {
		t.Errorf("a partitioned table does not add up its partitions: %+v, %+v", whole, events.Activity)
	}
}

func TestFilesOfVersion1OpenWholeAndAreReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/version1")); err != nil {
		t.Fatal(err)
	}
	got, err := stats.Read(filepath.Join(dir, StatsFile))
	orders := got[catalog.Name{Schema: "public", Name: "orders"}]
	if err != nil || orders.Rows != 1000 || orders.Columns["status"].Distinct != 4 || orders.Activity != nil {
		t.Errorf("got %+v, %v", orders, err)
	}
	w, err := workload.Read(dir, []string{WorkloadFile})
	if err != nil || len(w.Skipped) > 0 || len(w.Queries) != 2 || w.Queries[0].Calls+w.Queries[1].Calls != 4 {
		t.Fatalf("got %+v, %v", w, err)
	}
	if err := (&Capture{Stats: got, Workload: w}).Save(dir); err != nil {
		t.Error(err)
	}
}

// Two PostgreSQL servers with a stand-in for yb_servers() play a cluster. Its third node is down.
func TestCaptureVisitsEveryNode(t *testing.T) {
	first := pgtest.Database(t)
	var others []*pgserver.Server
	for range 2 {
		server, err := pgserver.Start(t.Context(), pgserver.Options{Settings: pgtest.Settings})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = server.Stop() })
		others = append(others, server)
	}
	second, down := others[0].Admin, others[1].Admin
	const queries = "CREATE EXTENSION pg_stat_statements; CREATE TABLE t (a int); SELECT a FROM t; SELECT a FROM t"
	err := errors.Join(
		others[1].Stop(),
		second.Exec(t.Context(), "CREATE DATABASE "+first.Name),
		second.Exec(t.Context(), "ALTER ROLE CURRENT_USER PASSWORD '"+first.Password()+"'"))
	secondURL := strings.Replace(first.URL(), ":"+first.Port()+"/", ":"+second.Port()+"/", 1)
	conn, connErr := pgx.Connect(t.Context(), secondURL)
	if err := errors.Join(err, connErr); err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), queries); err != nil {
		t.Fatal(err)
	}
	first.MustExec(queries +
		fmt.Sprintf(`; CREATE FUNCTION pg_catalog.yb_servers() RETURNS TABLE (host text, port bigint)
		LANGUAGE sql AS $$ SELECT '%s', unnest('{%s,%s,%s}'::bigint[]) $$`,
			first.Host(), first.Port(), second.Port(), down.Port()))

	c := save(t, first.URL(), t.TempDir())
	if file := c.Workload.File(); !regexp.MustCompile(`-- calls: 4\n(--.*\n)*SELECT a FROM t;`).MatchString(file) {
		t.Errorf("want the 4 calls of two nodes, got:\n%s", file)
	}
	want := "only 2 of 3 nodes. Could not read " + down.Host() + ":" + down.Port()
	if warnings := strings.Join(c.Warnings, "\n"); !strings.Contains(warnings, want) {
		t.Errorf("got warnings %q", warnings)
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
