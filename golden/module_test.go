package golden_test

import (
	"strings"
	"testing"

	"schemagen/internal/testkit"
)

// TestAnotherModule runs the manual's example in a module of its own.
func TestAnotherModule(t *testing.T) {
	_, example, _ := strings.Cut(testkit.Read(t, "docs/golden-tests.md"), "```go\n")
	example, _, _ = strings.Cut(example, "```")
	dir := testkit.Folder(t, testkit.Files{
		// Our own requirements stand in for go mod tidy, which needs the network.
		"go.mod": strings.Replace(testkit.Read(t, "go.mod"), "module schemagen",
			"module example.test/db", 1),
		"go.sum":                  testkit.Read(t, "go.sum"),
		"db_test.go":              example,
		"testdata/a/schema.sql":   "CREATE TABLE t (id int PRIMARY KEY, email text);",
		"testdata/a/workload.sql": "SELECT id FROM t WHERE email = $1;",
	})
	testkit.Run(t, dir, "go", "mod", "edit", "-require", "schemagen@v0.0.0", "-replace", "schemagen="+testkit.Root(t))
	testkit.Run(t, dir, "go", "test", ".", "-update")
	if plan := testkit.ReadFiles(t, dir)["testdata/a/expected/plan.txt"]; !strings.Contains(plan,
		"CREATE INDEX CONCURRENTLY") {
		t.Errorf("the plan is %q", plan)
	}
}
