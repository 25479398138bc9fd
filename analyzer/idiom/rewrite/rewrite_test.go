package rewrite_test

import (
	"cmp"
	"strings"
	"testing"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/dialect"
	"schemagen/analyzer/idiom/rewrite"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/size"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
	"schemagen/internal/testkit"
)

func testdata(t *testing.T, name string) string {
	return testkit.Read(t, "analyzer/idiom/rewrite/testdata/"+name)
}

// load returns a rewriter that makes the changes that should win, and the queries.
func load(t *testing.T, ddl, queries string) (*rewrite.Rewriter, []*access.Query) {
	t.Helper()
	schema := catalog.New()
	skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Path: "schema.sql", Text: ddl}))
	read := workload.Parse(sqltext.File{Path: "queries.sql", Text: queries})
	understood, unresolved := access.Analyze(schema, read.Queries)
	if len(skipped)+len(read.Skipped)+len(unresolved) > 0 {
		t.Fatal(skipped, read.Skipped, unresolved)
	}
	return &rewrite.Rewriter{
		Dialect: dialect.New(false, 14), Catalog: schema, Sizes: size.Estimate(schema, understood, nil),
		Accept: func(c rewrite.Change) bool { return !c.Doubtful },
	}, understood
}

func rulesOf(changes []rewrite.Change) string {
	return cmp.Or(strings.Join(lists.Map(changes, func(c rewrite.Change) string { return c.Rule }), " "), "none")
}

func TestEachRuleFiresAndItsNearMissesStaySilent(t *testing.T) {
	r, queries := load(t, testdata(t, "schema.sql"), testdata(t, "queries.sql"))
	var rewrites strings.Builder
	for _, q := range queries {
		rewritten, changes := r.Rewrite(q)
		if got := rulesOf(changes); got != q.Name {
			t.Errorf("%s: got %s, want %s\n%s\n%s", q.Position, got, q.Name, q.SQL, rewritten.SQL)
		}
		if len(changes) > 0 {
			rewrites.WriteString("-- " + q.Name + "\n" + rewritten.SQL + ";\n\n")
		}
	}
	testkit.Page(t, "analyzer/idiom/rewrite/testdata/rewrites.sql", rewrites.String())
}
