// Package analyzer_test checks the rules that hold for the analyzer as a whole.
package analyzer_test

import (
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"schemagen/internal/testkit"
)

func TestNoPackageHasMoreThan25Files(t *testing.T) {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles, Dir: testkit.Root(t)},
		"./...")
	if err != nil || len(all) == 0 {
		t.Fatal("the module does not load:", err)
	}
	for _, pkg := range all {
		if len(pkg.GoFiles) > 25 {
			t.Errorf("%s has %d source files: split it by job", pkg.PkgPath, len(pkg.GoFiles))
		}
	}
}

// The linter forbids importing the parser elsewhere, but a field or a result can hand out its nodes without that.
func TestNoParserNodeLeavesTheAnalyzer(t *testing.T) {
	if testing.Short() {
		t.Skip("type-checks the whole module")
	}
	all, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: testkit.Root(t), Tests: true}, "./...")
	if err != nil || packages.PrintErrors(all) > 0 {
		t.Fatal("the module does not load:", err)
	}
	usedInside := false
	for _, pkg := range all {
		for expression, value := range pkg.TypesInfo.Types {
			if !strings.Contains(types.TypeString(value.Type, nil), "pg_query_go") {
				continue
			}
			if strings.HasPrefix(pkg.PkgPath, "schemagen/analyzer/") {
				usedInside = true
				break
			}
			t.Errorf("%s: %s is a %s", pkg.Fset.Position(expression.Pos()), types.ExprString(expression), value.Type)
		}
	}
	if !usedInside {
		t.Error("the check does not find the parser's types even in the analyzer")
	}
}
