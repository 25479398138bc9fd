package replay_test

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgtest"
	"schemagen/internal/runner"
	"schemagen/internal/testkit"
	"schemagen/templates"
)

var (
	//go:embed testdata/facts.sql
	factsQuery string
	//go:embed testdata/definitions.sql
	definitionsQuery string
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func parse(sql string) []sqltext.Statement {
	return sqltext.Schema(sqltext.File{Path: "schema.sql", Text: sql})
}

// replayed returns the catalog that the statements make, all of which must be followed.
func replayed(t *testing.T, statements []sqltext.Statement) *catalog.Catalog {
	t.Helper()
	schema := catalog.New()
	for _, skipped := range replay.Apply(schema, statements) {
		t.Errorf("%s: %s", skipped.Position, skipped.Reason)
	}
	return schema
}

func printed(t *testing.T, schema *catalog.Catalog) string {
	t.Helper()
	sql, err := templates.New().SchemaSQL(schema)
	if err != nil {
		t.Fatal(err)
	}
	return sql
}

func expectSame(t *testing.T, what string, want, got []string) {
	t.Helper()
	var differences []string
	for _, fact := range want {
		if _, found := slices.BinarySearch(got, fact); !found {
			differences = append(differences, "- "+fact)
		}
	}
	for _, fact := range got {
		if _, found := slices.BinarySearch(want, fact); !found {
			differences = append(differences, "+ "+fact)
		}
	}
	if differences != nil {
		t.Errorf("%s (-want +got):\n%s", what, strings.Join(differences, "\n"))
	}
}

func ask(db *pgtest.DB, query string) []string {
	db.MustExec("RESET ROLE; SET search_path = ''; DISCARD TEMP")
	rows := db.MustRows(query)
	for i, row := range rows {
		rows[i] = postGISType.ReplaceAllStringFunc(row, strings.ToLower)
	}
	return slices.Sorted(slices.Values(rows))
}

// postGISType matches a type whose modifier PostGIS prints with capitals. It reads it in any case.
var postGISType = regexp.MustCompile(`geo(metry|graphy)\(\w+`)

// compareWithServer holds the catalog against a database in which the same statements ran,
// then loads the printed schema into another and holds that against the first.
func compareWithServer(t *testing.T, db *pgtest.DB, statements []sqltext.Statement) {
	t.Helper()
	schema := replayed(t, statements)
	want := ask(db, factsQuery)
	expectSame(t, "the catalog differs from the server's", want, facts(schema))
	if t.Failed() {
		return
	}
	sql, want := printed(t, schema), valid(want)
	expectSame(t, "the printed schema reads back differently", want, valid(facts(replayed(t, parse(sql)))))
	copied := pgtest.Database(t)
	for _, statement := range parse(sql) {
		if _, err := copied.Conn.Exec(t.Context(), statement.Text); err != nil {
			t.Fatalf("the printed schema does not load: %v\n%s", err, statement.Text)
		}
	}
	expectSame(t, "the printed schema loads differently", want, valid(ask(copied, factsQuery)))
	expectSame(t, "the printed schema defines other things", ask(db, definitionsQuery), ask(copied, definitionsQuery))
}

// valid overlooks invalid indexes. One stays so after its last partition is gone, which no DDL can say.
func valid(facts []string) []string {
	for i := range facts {
		facts[i] = strings.Replace(facts[i], " invalid", "", 1)
	}
	return slices.Sorted(slices.Values(facts))
}

// accepted runs statements and returns those that the server took.
func accepted(t *testing.T, db *pgtest.DB, statements []sqltext.Statement) []sqltext.Statement {
	return slices.DeleteFunc(statements, func(statement sqltext.Statement) bool {
		if statement.CopyData != "" {
			return true
		}
		_, err := db.Conn.Exec(t.Context(), statement.Text)
		return err != nil
	})
}

// compareFiles is for real schemas, of which this server may lack an extension, a role or some syntax.
func compareFiles(t *testing.T, paths ...string) {
	history, err := runner.Read(".", paths, "", "")
	if err != nil {
		t.Fatal(err)
	}
	statements := sqltext.Schema(history.Files...)
	whole := catalog.New()
	if replay.Apply(whole, statements); whole.Yugabyte {
		t.Skip("not PostgreSQL")
	}
	db := pgtest.Database(t)
	compareWithServer(t, db, accepted(t, db, statements))
}

func TestScriptsMatchTheServer(t *testing.T) {
	paths, _ := filepath.Glob("testdata/scripts/*.sql")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			db := pgtest.Database(t)
			db.MustScript(string(text))
			compareWithServer(t, db, parse(string(text)))
		})
	}
}

func TestCorpusMatchesTheServer(t *testing.T) {
	for _, name := range []string{"inaturalist", "pagila", "pagila-pg15"} {
		t.Run(name, func(t *testing.T) { compareFiles(t, testkit.Shared(t, "corpus/"+name+"/schema.sql")) })
	}
}

func TestGoldenSchemasMatchTheServer(t *testing.T) {
	root := testkit.Root(t)
	for _, pattern := range []string{"golden/testdata/*/*/schema.sql", "golden/testdata/*/*/migrations",
		"examples/*/schema.sql", "examples/*/migrations"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, path := range paths {
			// Such cases have DDL whose effect no file can show.
			name := filepath.Base(filepath.Dir(path))
			if !strings.HasSuffix(name, "-in-doubt") && name != "version1-converted" {
				t.Run(strings.TrimPrefix(path, root+"/"), func(t *testing.T) { compareFiles(t, path) })
			}
		}
	}
}

// TestOwnFilesMatchTheServer takes a list of schema files or migration folders from SCHEMAGEN_TEST_SCHEMA.
func TestOwnFilesMatchTheServer(t *testing.T) {
	paths := filepath.SplitList(os.Getenv("SCHEMAGEN_TEST_SCHEMA"))
	if len(paths) == 0 {
		t.Skip("SCHEMAGEN_TEST_SCHEMA is not set")
	}
	compareFiles(t, paths...)
}

// TestRandomDDLMatchesTheServer runs as many seeds as SCHEMAGEN_TEST_SEEDS says.
func TestRandomDDLMatchesTheServer(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("SCHEMAGEN_TEST_SEEDS"))
	if err != nil {
		seeds = 20
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			db := pgtest.Database(t)
			statements := accepted(t, db, parse(randomDDL(rand.New(rand.NewPCG(seed, 0)), 400)))
			if len(statements) < 40 {
				t.Errorf("the server took only %d statements", len(statements))
			}
			if compareWithServer(t, db, statements); t.Failed() {
				for _, statement := range statements {
					t.Logf("%d: %s;", statement.Line, statement.Text)
				}
			}
		})
	}
}
