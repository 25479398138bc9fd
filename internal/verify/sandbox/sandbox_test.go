package sandbox_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(measure.Describe(err))
	}
}

func load(t *testing.T, server *pgserver.Server, schema string) (*sandbox.Sandbox, *sandbox.Database) {
	t.Helper()
	box, err := sandbox.Open(t.Context(), server, sandbox.Options{})
	must(t, err)
	database, err := box.Load(t.Context(), sqltext.Schema(sqltext.File{Path: "schema.sql", Text: schema}))
	must(t, err)
	return box, database
}

func query(t *testing.T, database *sandbox.Database, sql string) string {
	t.Helper()
	conn, err := database.Session(t.Context())
	must(t, err)
	defer conn.Close(t.Context())
	rows, err := measure.Fetch(t.Context(), conn, sql)
	must(t, err)
	return strings.Join(rows.Lines(), "\n")
}

func wantLeftOut(t *testing.T, box *sandbox.Sandbox, lines ...int) {
	t.Helper()
	var got []int
	for _, left := range box.LeftOut {
		got = append(got, left.Line)
	}
	if !cmp.Equal(lines, got) {
		t.Errorf("left out %v, want the lines %v", box.LeftOut, lines)
	}
}

func TestLoadsWhatItCanAndReportsTheRest(t *testing.T) {
	box, database := load(t, pgtest.Server(t), `SET no_such_parameter = 0;
		CREATE EXTENSION pg_trgm; CREATE EXTENSION tablefunc; COMMENT ON EXTENSION tablefunc IS 'x';
		CREATE EXTENSION no_such_extension;
		CREATE TABLE lost (shape no_such_type);
		CREATE ROLE boss SUPERUSER LOGIN; CREATE SCHEMA AUTHORIZATION boss; SET ROLE postgres;
		CREATE TABLE boss.kept (id int); ALTER TABLE boss.kept OWNER TO postgres, ADD name text;
		DO $$ BEGIN GRANT SELECT ON boss.kept TO "never ""created"""; END $$;
		ALTER DEFAULT PRIVILEGES FOR ROLE postgres GRANT SELECT ON TABLES TO boss;
		ALTER ROLE boss CREATEDB;
		CREATE INDEX CONCURRENTLY ON boss.kept USING gin (name gin_trgm_ops);`)
	wantLeftOut(t, box, 3, 4, 9)
	got := query(t, database,
		`SELECT tableowner = current_user, hasindexes, has_table_privilege('never "created"', 'boss.kept', 'SELECT'),
		(SELECT rolsuper OR rolcanlogin FROM pg_roles WHERE rolname = 'boss') FROM pg_tables WHERE tablename = 'kept'`)
	if got != "t|t|t|f" {
		t.Errorf("got %s", got)
	}
}

func TestUsersSQLHasNoPrivileges(t *testing.T) {
	folder, err := os.MkdirTemp("", "sandbox-test-")
	must(t, err)
	defer os.RemoveAll(folder)
	must(t, os.Chmod(folder, 0o777))
	marker := filepath.Join(folder, "marker")

	box, database := load(t, pgtest.Server(t),
		`RESET ROLE; RESET SESSION AUTHORIZATION; CREATE TABLE t AS SELECT current_setting('is_superuser') AS super;
		COPY t TO PROGRAM 'touch `+marker+`';
		COPY t TO '`+marker+`';
		CREATE EXTENSION file_fdw;
		DO $$ BEGIN SET ROLE postgres; END $$;`)
	wantLeftOut(t, box, 2, 3, 4, 5)
	if _, err := os.Stat(marker); err == nil || query(t, database, "TABLE t") != "off" {
		t.Error("the schema ran with a superuser's rights")
	}
}

// A listener of the test's own stands for the host that a production schema names.
func TestConnectionsStayOnTheScratchServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	var reached atomic.Bool
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			reached.Store(true)
			conn.Close()
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())

	box, database := load(t, pgtest.Server(t), strings.ReplaceAll(
		`CREATE EXTENSION postgres_fdw; CREATE EXTENSION dblink;
		CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port 'PORT', fetch_size '7');
		CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (user 'u', password 'secret');
		CREATE FOREIGN TABLE stock (sku int OPTIONS (column_name 'code')) SERVER far OPTIONS (schema_name 'depot');
		CREATE SERVER workers FOREIGN DATA WRAPPER dblink_fdw OPTIONS (hostaddr '127.0.0.1', port 'PORT');
		SELECT dblink_exec('host=127.0.0.1 port=PORT password=x', 'CREATE TABLE through_dblink ()');
		SELECT dblink_connect('host=127.0.0.1 port=PORT password=x');
		SELECT * FROM dblink('host=127.0.0.1 port=PORT password=x', 'SELECT 1') AS r (n int);`, "PORT", port))
	wantLeftOut(t, box, 8)
	clone, err := database.Clone(t.Context())
	must(t, err)
	must(t, clone.Exec(t.Context(), "DO $$ BEGIN ALTER SERVER far OPTIONS (SET port '"+port+
		"'); INSERT INTO stock VALUES (42); END $$"))

	if got := query(t, database.Remote, "SELECT code FROM depot.stock"); got != "42" {
		t.Errorf("the remote table holds %q", got)
	}
	if got := query(t, clone,
		"SELECT srvoptions[4] FROM pg_foreign_server WHERE srvname = 'far'"); got != "fetch_size=7" {
		t.Errorf("the server's own option became %q", got)
	}
	worker := `SELECT name FROM dblink_connect('w', 'workers') c,
		dblink_send_query('w', 'SELECT current_database()' || left(c, 0)) s,
		dblink_get_result('w' || left(s::text, 0)) AS r (name text)`
	if got := query(t, clone, worker); got != clone.Name {
		t.Errorf("a worker reached %q", got)
	}
	if reached.Load() {
		t.Error("the schema reached another address")
	}
}

func TestLoadsDumpedData(t *testing.T) {
	_, database := load(t, pgtest.Server(t),
		"CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p, note text);")
	must(t, database.LoadData(t.Context(),
		sqltext.File{Text: "\\restrict k\nSELECT pg_catalog.set_config('search_path', '', false);\n" +
			"ALTER TABLE public.c DISABLE TRIGGER ALL;\n" +
			"COPY public.c (p, note) FROM stdin;\n1\ta;b\n1\t\\N\n\\.\n\nINSERT INTO public.p VALUES (1);\n"}))
	if got := query(t, database, "TABLE c"); got != "1|a;b\n1|NULL" {
		t.Errorf("got %q", got)
	}
	err := database.LoadData(t.Context(), sqltext.File{Path: "data.sql", Text: "\nINSERT INTO c VALUES (2);"})
	if err == nil || !strings.HasPrefix(err.Error(), "data.sql:2: ") {
		t.Errorf("got %v", err)
	}
}

func TestLeavesAProvidedServerAsItWas(t *testing.T) {
	existing := pgtest.Database(t)
	existing.MustExec("CREATE ROLE limited LOGIN CREATEDB CREATEROLE PASSWORD 'limited'; CREATE TABLE mine (id int)")
	const inventory = "SELECT datname FROM pg_database UNION SELECT rolname FROM pg_roles UNION SELECT relname FROM " +
		"pg_class ORDER BY 1"
	before := existing.MustRows(inventory)
	for _, url := range []string{existing.URL(), existing.As("limited", "limited").URL()} {
		server, err := pgserver.Attach(t.Context(), url)
		must(t, err)
		box, database := load(t, server,
			"CREATE TABLE mine (id int); GRANT SELECT ON mine TO passing_role; CREATE SCHEMA more")
		wantLeftOut(t, box)
		_, err = database.Clone(t.Context())
		must(t, err)
		must(t, box.Close(t.Context()))
		if diff := cmp.Diff(before, existing.MustRows(inventory)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLoadsARealDump(t *testing.T) {
	text, err := os.ReadFile(testkit.Shared(t, "corpus/pagila-pg15/schema.sql"))
	must(t, err)
	box, database := load(t, pgtest.Server(t), string(text))
	wantLeftOut(t, box)
	if got := query(t, database, "SELECT count(*) FROM pg_tables WHERE tableowner = current_user"); got != "70" {
		t.Errorf("%s tables were loaded", got)
	}
}

func TestLaterFilesRunUnderTheDatabasesSearchPath(t *testing.T) {
	box, err := sandbox.Open(t.Context(), pgtest.Server(t), sandbox.Options{})
	must(t, err)
	_, err = box.Load(t.Context(), sqltext.Schema(
		sqltext.File{Path: "1.sql",
			Text: `CREATE SCHEMA "Tools"; CREATE DOMAIN "Tools".id AS int;
				ALTER DATABASE app SET search_path = public, "Tools"`},
		sqltext.File{Path: "2.sql", Text: "CREATE TABLE t (a id)"}))
	must(t, err)
	wantLeftOut(t, box)
}

func TestTablesMayComeInAnyOrder(t *testing.T) {
	box, database := load(t, pgtest.Server(t), `CREATE SCHEMA s; SET search_path = s;
		CREATE TABLE a (id int PRIMARY KEY, b_id int REFERENCES b DEFERRABLE INITIALLY DEFERRED NOT NULL);
		CREATE UNIQUE INDEX a_pkey ON a (id);
		ALTER TABLE a ADD FOREIGN KEY (id) REFERENCES c;
		CREATE TABLE b (id int DEFAULT nextval('ids'::regclass) PRIMARY KEY,
		  CONSTRAINT owner FOREIGN KEY (id) REFERENCES c); CREATE SEQUENCE ids;
		CREATE TABLE c (id int PRIMARY KEY REFERENCES a, lost int REFERENCES nowhere); SET search_path = public`)
	wantLeftOut(t, box, 7)
	got := query(t, database, `SELECT string_agg(conname || ' ' || condeferred, ', ' ORDER BY conname)
		FROM pg_constraint WHERE contype = 'f'`)
	if want := "a_b_id_fkey true, a_id_fkey false, c_id_fkey false, owner false"; !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}

// A session drops its temporary tables some time after it is closed.
func TestVacuumsWhileTemporaryTablesGo(t *testing.T) {
	_, database := load(t, pgtest.Server(t), `CREATE TABLE "Kept rows" AS SELECT generate_series(1, 1000) AS id`)
	conn, err := database.Session(t.Context())
	must(t, err)
	defer conn.Close(t.Context())
	churned := make(chan error, 1)
	go func() {
		_, err := conn.Exec(t.Context(), `DO $$ BEGIN FOR round IN 1..150 LOOP
			FOR n IN 1..20 LOOP EXECUTE format('CREATE TEMP TABLE t%s ()', n); END LOOP;
			COMMIT; DISCARD TEMP; COMMIT;
		END LOOP; END $$`)
		churned <- err
	}()
	for err == nil && len(churned) == 0 {
		err = database.Vacuum(t.Context())
	}
	must(t, errors.Join(err, <-churned))
	if counted := query(t, database, `SELECT reltuples FROM pg_class WHERE relname = 'Kept rows'`); counted != "1000" {
		t.Errorf("the vacuum counted %s rows", counted)
	}
}
