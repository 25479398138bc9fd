package replay_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/testkit"
	"schemagen/templates"
)

func public(name string) catalog.Name { return catalog.Name{Schema: "public", Name: name} }

func expectFacts(t *testing.T, schema *catalog.Catalog, wanted ...string) {
	t.Helper()
	all := facts(schema)
	for _, fact := range wanted {
		if !slices.Contains(all, fact) {
			t.Errorf("no %q in:\n%s", fact, strings.Join(all, "\n"))
		}
	}
}

func TestDoubts(t *testing.T) {
	const tables = "CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE TABLE log_1 (id int); " +
		"CREATE TABLE p (at date) PARTITION BY RANGE (at);\n"
	do := func(body string) string { return "DO $$ DECLARE r record; BEGIN\n" + body + " END $$" }
	for _, c := range []struct {
		name, sql, doubted string
		line               int
	}{
		{"a statement that does not parse", "ALTER TABLE a FROB c", "a", 2},
		{"a statement that fails", "ALTER TABLE a DROP c", "a", 2},
		{"a key's index listed again",
			"ALTER TABLE a ADD PRIMARY KEY (id); CREATE UNIQUE INDEX a_pkey ON a USING btree (id)", "", 0},
		{"another index under a key's name",
			"ALTER TABLE a ADD PRIMARY KEY (id); CREATE INDEX a_pkey ON a (id)", "a", 2},
		{"a drop that something forbids", "CREATE VIEW v AS TABLE a; DROP TABLE a", "a", 2},
		{"a key to a table that is nowhere", "ALTER TABLE a ADD FOREIGN KEY (id) REFERENCES auth.users", "a", 2},
		{"a key to a later table",
			"ALTER TABLE a ADD FOREIGN KEY (id) REFERENCES c; CREATE TABLE c (id int PRIMARY KEY)", "", 0},
		{"an extension's DDL", "SELECT create_parent('b', 'id')", "b", 2},
		{"another language", "DO LANGUAGE plpython3u $$ plpy.execute('ALTER TABLE b ADD c int') $$", "b", 2},
		{"a guard on rows", do("IF EXISTS (SELECT FROM b) THEN CREATE INDEX ON a (id); END IF;"), "a", 3},
		{"a return that may happen", do("IF random() > 0.5 THEN RETURN; END IF; ALTER TABLE b ADD c int;"), "b", 3},
		{"a name from rows", do("FOR r IN SELECT id FROM a LOOP EXECUTE format('DROP TABLE %I', 'log_' || r.id); " +
			"END LOOP;"), "log_1", 3},
		{"a column from rows",
			do("FOR r IN SELECT id FROM b LOOP EXECUTE format('ALTER TABLE a ADD %I int', r.id); END LOOP;"), "a", 3},
		{"any table at all", do("EXECUTE format('ALTER TABLE %I ADD c int', current_setting('x.y'));"),
			"a b log_1 p", 3},
		{"a swallowed data error", do("ALTER TABLE a ADD UNIQUE (id); EXCEPTION WHEN OTHERS THEN NULL;"), "a", 3},
		{"a partial rollback", do("ALTER TABLE a ADD c int; ALTER TABLE b ADD id int; " +
			"EXCEPTION WHEN duplicate_column THEN NULL;"), "a", 3},
		{"an endless loop", do("LOOP CREATE TABLE IF NOT EXISTS a (); END LOOP;"), "a", 2},
		{"endless calls", "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ BEGIN GRANT ALL ON a TO x; " +
			"RETURN f() + f(); END $$; SELECT f() FROM (VALUES (1)) b", "b", 2},
		{"partitions by the clock", do("EXECUTE format('CREATE TABLE %I PARTITION OF p FOR VALUES FROM (%L) TO " +
			"(MAXVALUE)', 'p_' || to_char(now(), 'YYYY'), now());"), "", 0},
		{"grants from the catalog", do("FOR r IN SELECT rolname FROM pg_roles LOOP EXECUTE format('GRANT SELECT ON " +
			"a TO %I', r.rolname); END LOOP;"), "", 0},
		{"a batch over a temporary table", do("LOOP CREATE TEMP TABLE t AS TABLE a; DELETE FROM a; " +
			"EXIT WHEN NOT FOUND; DROP TABLE t; END LOOP;"), "", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			schema, line := catalog.New(), 0
			if skipped := replay.Apply(schema, parse(tables+c.sql)); len(skipped) > 0 {
				line = skipped[0].Line
			}
			var doubted []string
			for _, table := range schema.Tables() {
				if len(table.Doubts) > 0 {
					doubted = append(doubted, table.Name.Name)
				}
			}
			if got := strings.Join(doubted, " "); got != c.doubted || line != c.line {
				t.Errorf("doubts %q and reports line %d; want %q and %d", got, line, c.doubted, c.line)
			}
		})
	}
}

func TestWhatAQuerySees(t *testing.T) {
	const tables = "CREATE SCHEMA app; CREATE SCHEMA old; CREATE TABLE public.t (); CREATE TABLE app.t (); " +
		"CREATE TABLE app.u (); CREATE TABLE app.v (); CREATE TABLE old.v ();"
	for _, c := range [][3]string{
		{"SET search_path = app", "t", "public"},
		{"ALTER DATABASE d SET search_path = app, public", "t", "app"},
		{"ALTER DATABASE d SET search_path = app; ALTER DATABASE d RESET search_path", "t", "public"},
		{"ALTER ROLE web SET search_path = app", "t", "app"},
		{"ALTER ROLE web SET search_path = app; ALTER ROLE etl SET search_path = old", "t", "public"},
		{"DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = app', current_database()); END $$",
			"t", "app"},
		{"", "u", "app"},
		{"", "v", ""},
	} {
		got := ""
		if table := replayed(t, parse(tables+c[0])).Table(catalog.Name{Name: c[1]}); table != nil {
			got = table.Name.Schema
		}
		if got != c[2] {
			t.Errorf("after %q, %s is in %q; want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestDependents(t *testing.T) {
	schema := replayed(t, parse(`
		CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES t, CHECK (id > 0));
		CREATE TABLE child (t int REFERENCES t, copy t);
		CREATE VIEW gone AS TABLE t; DROP VIEW gone;
		CREATE VIEW v AS SELECT 1 FROM t;
		CREATE FUNCTION f() RETURNS SETOF t LANGUAGE sql AS 'TABLE t';
		CREATE POLICY p ON child USING (EXISTS (TABLE t));
		CREATE PUBLICATION everything FOR ALL TABLES;
		ALTER TABLE t RENAME TO u`))
	want := "[foreign key t_parent_fkey on public.u column copy on public.child foreign key child_t_fkey on " +
		"public.child " +
		"view public.v function public.f() policy p on public.child publication everything]"
	if got := fmt.Sprint(schema.Dependents(schema.Table(public("u")))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestNewerClauses(t *testing.T) {
	schema := replayed(t, parse(`
		CREATE TABLE room (id int4range, during tsrange, size int,
			double int GENERATED ALWAYS AS (size * 2) VIRTUAL, note text,
			CONSTRAINT sized NOT NULL size, NOT NULL note, PRIMARY KEY (id, during WITHOUT OVERLAPS),
				CHECK (size > 0) NOT ENFORCED);
		CREATE TABLE stay (room int4range, during tsrange, FOREIGN KEY (room, PERIOD during) REFERENCES room (id,
			PERIOD during));
		ALTER TABLE room DROP CONSTRAINT room_note_not_null, ALTER double SET EXPRESSION AS (size + size)`))
	expectFacts(t, schema, "column public.room 3 size integer not-null", "column public.room 5 note text",
		"index public.room room_pkey gist unique id,during")
	sql := printed(t, schema)
	for _, clause := range []string{"(size + size) VIRTUAL", "during WITHOUT OVERLAPS)", "(size > 0) NOT ENFORCED",
		"(room, PERIOD during)"} {
		if !strings.Contains(sql, clause) {
			t.Errorf("no %q in:\n%s", clause, sql)
		}
	}
	expectSame(t, "read back", facts(schema), facts(replayed(t, parse(sql))))
}

func TestAnInvalidIndexPrintsAsOne(t *testing.T) {
	schema := replayed(t, parse(`
		CREATE TABLE p (a int) PARTITION BY LIST (a);
		CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p DEFAULT;
		CREATE INDEX i ON ONLY p (a); CREATE INDEX i1 ON p1 (a); ALTER INDEX i ATTACH PARTITION i1`))
	expectFacts(t, schema, "index public.p i btree a invalid")
	expectSame(t, "read back", facts(schema), facts(replayed(t, parse(printed(t, schema)))))
}

func TestNoPasswordIsPrinted(t *testing.T) {
	sql := printed(t, replayed(t, parse(`
		CREATE ROLE web LOGIN PASSWORD 'hunter1';
		CREATE SERVER s FOREIGN DATA WRAPPER w OPTIONS (api_key 'hunter2', url 'https://me:hunter3@example.test/');
		CREATE USER MAPPING FOR web SERVER s OPTIONS (user 'reader', password 'hunter4');
		CREATE SUBSCRIPTION sub CONNECTION 'host=h password=hunter5' PUBLICATION p;
		CREATE VIEW far AS SELECT * FROM dblink('host=h password=hunter6 dbname=d', 'SELECT 1') AS t (a int);
		CREATE FUNCTION f() RETURNS text LANGUAGE sql AS $$ SELECT dblink_connect('password=hunter7 dbname=d') $$;
		CREATE FUNCTION g(text) RETURNS void LANGUAGE sql AS $$ UPDATE users SET password = $1 WHERE host = 'h' $$`)))
	if strings.Contains(sql, "hunter") || !strings.Contains(sql, "SET password = $1") ||
		!strings.Contains(sql, "'reader'") {
		t.Error(sql)
	}
}

func TestOneTablePrintsWithItsParts(t *testing.T) {
	schema := replayed(t, parse(`CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id bigserial,
		a int REFERENCES a); CREATE INDEX ON b (a DESC)`))
	got, err := templates.New().TableSQL(schema, schema.Table(public("b")))
	want := `CREATE TABLE public.b (
  id bigserial,
  a integer,
  CONSTRAINT b_a_fkey FOREIGN KEY (a) REFERENCES public.a (id)
);
CREATE INDEX b_a_idx ON public.b (a DESC);`
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestCorpusIsReadWhole(t *testing.T) {
	for path, want := range map[string]int{
		"inaturalist/schema.sql": 186, "pagila/schema.sql": 71, "pagila-pg15/schema.sql": 70,
		"ysql/dump_pg11_hash_range_keys.sql": 16, "ysql/dump_pg15_colocated_with_metadata.sql": 6,
		"ysql/hand_imdb_hash.sql": 21,
	} {
		t.Run(path, func(t *testing.T) {
			files, err := sqltext.Load(".", []string{testkit.Shared(t, "corpus/"+path)})
			if err != nil {
				t.Fatal(err)
			}
			schema := replayed(t, sqltext.Schema(files...))
			tables := slices.DeleteFunc(schema.Tables(),
				func(table *catalog.Table) bool { return table.Kind != catalog.PlainTable })
			if len(tables) != want || schema.Yugabyte != strings.HasPrefix(path, "ysql") {
				t.Errorf("got %d tables, and Yugabyte is %v", len(tables), schema.Yugabyte)
			}
			again := replayed(t, parse(printed(t, schema)))
			expectSame(t, "read back", facts(schema), facts(again))
			expectSame(t, "placed", placements(schema), placements(again))
		})
	}
}

// Statements that a server refuses may leave doubts, but no catalog that cannot be printed, and no changed statement.
func TestRefusedDDLDoesNoHarm(t *testing.T) {
	for seed := range uint64(30) {
		statements := parse(randomDDL(rand.New(rand.NewPCG(seed, 1)), 200))
		schema, again := catalog.New(), catalog.New()
		for _, skipped := range replay.Apply(schema, statements) {
			if strings.Contains(skipped.Reason, "runtime error") {
				t.Errorf("seed %d: %s: %s", seed, skipped.Position, skipped.Reason)
			}
		}
		if replay.Apply(again, statements); printed(t, schema) != printed(t, again) {
			t.Errorf("seed %d: a second replay of the same statements differs", seed)
		}
	}
}

func TestOurOwnBugIsNotBlamedOnTheStatement(t *testing.T) {
	for _, statement := range parse("CREATE INDEX ON t (a); DO $$ BEGIN CREATE INDEX ON t (a); END $$") {
		schema := replayed(t, parse("CREATE TABLE t (a int)"))
		// No DDL leaves a nil among a table's indexes.
		schema.Tables()[0].Indexes = []*catalog.Index{nil}
		func() {
			defer func() {
				got := fmt.Sprint(recover())
				if !strings.Contains(got, "a bug in schemagen") || !strings.Contains(got, "schema.sql:1") {
					t.Errorf("%s: got %s", statement.Text, got)
				}
			}()
			t.Error("reported as skipped:", replay.Apply(schema, []sqltext.Statement{statement}))
		}()
	}
}

// The grammar accepts much that a server refuses. Such a statement may be skipped, but must not cause a panic.
func TestMangledDDLIsNoBug(t *testing.T) {
	rounds, err := strconv.Atoi(os.Getenv("SCHEMAGEN_TEST_SEEDS"))
	if err != nil {
		rounds = 20
	}
	paths, _ := filepath.Glob("testdata/scripts/*.sql")
	files, err := sqltext.Load(".", paths)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 2))
		words := wordOrSymbol.FindAllString(files[int(seed)%len(files)].Text+";\n"+randomDDL(random, 100), -1)
		for range len(words) / 40 {
			at, from := random.IntN(len(words)-3), random.IntN(len(words)-3)
			words = slices.Replace(words, at, at+random.IntN(3), slices.Clone(words[from:from+random.IntN(3)])...)
		}
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%v\n%s", cause, debug.Stack())
				}
			}()
			schema := catalog.New()
			replay.Apply(schema, parse(strings.Join(words, "")))
			for _, function := range schema.Functions {
				function.Statements()
			}
		})
	}
}

var wordOrSymbol = regexp.MustCompile(`(?s)('[^'\n]*'|\$\w*\$|\w+|.)\s*`)

func TestOddStatementsAreNoBug(t *testing.T) {
	files, err := sqltext.Load(".", []string{"testdata/odd.sql"})
	if err != nil {
		t.Fatal(err)
	}
	const setUp = 8
	statements := sqltext.Schema(files...)
	for i := setUp; i < len(statements); i++ {
		schema := catalog.New()
		replay.Apply(schema, slices.Concat(statements[:setUp], statements[max(setUp, i-5):i+1]))
		if printed(t, schema) == "" {
			t.Errorf("%s leaves nothing to print", statements[i].Position)
		}
	}
}
