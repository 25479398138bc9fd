package templates_test

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"schemagen/internal/testkit"
)

const referenceIntro = `# Template data

What each [template](templates.md) receives. This page is generated from the source.

Text is raw unless its note says that it is SQL: pass names through ` + "`ident`" +
	` and values through ` + "`literal`" + `.
A ` + "`schema.Name`" + ` has ` + "`.Schema`, `.Name` and the quoted " +
	"`.SQL`" + `. The other ` + "`schema`" + ` types are the catalog's own:
see ` + "`go doc ./analyzer/catalog`" + `.

| Template | Receives |
|---|---|
`

// TestDataReference keeps the manual's page on template data in step with the types.
func TestDataReference(t *testing.T) {
	all := exportedTypes(t)
	var rows []string
	var wanted []*doc.Type
	for _, typ := range all {
		if names := templatesOf(typ); len(names) > 0 {
			wanted = append(wanted, typ)
			rows = append(rows,
				fmt.Sprintf("| `%s` | [%s](#%s) |\n", strings.Join(names, "`, `"), typ.Name, strings.ToLower(typ.Name)))
		}
	}
	slices.Sort(rows)
	sections := map[string]string{}
	for i := 0; i < len(wanted); i++ {
		text, mentioned := describe(wanted[i])
		sections[wanted[i].Name] = text
		for _, typ := range all {
			if slices.Contains(mentioned, typ.Name) && !slices.Contains(wanted, typ) {
				wanted = append(wanted, typ)
			}
		}
	}
	page := referenceIntro + strings.Join(rows, "")
	for _, typ := range all {
		page += sections[typ.Name]
	}
	testkit.Page(t, "docs/template-data.md", page)
}

func exportedTypes(t *testing.T) []*doc.Type {
	positions := token.NewFileSet()
	names, _ := filepath.Glob("*.go")
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(positions, files, "schemagen/templates", doc.PreserveAST)
	if err != nil {
		t.Fatal(err)
	}
	return pkg.Types
}

// templatesOf lists the file names in a type's Template method.
func templatesOf(typ *doc.Type) []string {
	var names []string
	for _, method := range typ.Methods {
		if method.Name == "Template" {
			for node := range ast.Preorder(method.Decl.Body) {
				if literal, ok := node.(*ast.BasicLit); ok {
					names = append(names, strings.Trim(literal.Value, `"`))
				}
			}
		}
	}
	return names
}

var word = regexp.MustCompile(`[\w.]+`)

// describe gives a type's section of the page, and the types that it mentions.
func describe(typ *doc.Type) (section string, mentioned []string) {
	oneLine := func(text string) string {
		return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`)
	}
	rows := ""
	add := func(name string, kind ast.Expr, note string) {
		mentioned = append(mentioned, word.FindAllString(types.ExprString(kind), -1)...)
		rows += fmt.Sprintf("| %s | `%s` | %s |\n", name, types.ExprString(kind), oneLine(note))
	}
	if structure, ok := typ.Decl.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			var names []string
			for _, name := range field.Names {
				names = append(names, "`."+name.Name+"`")
			}
			if len(names) == 0 {
				names = []string{"all fields of"}
			}
			add(strings.Join(names, ", "), field.Type, field.Doc.Text()+field.Comment.Text())
		}
	}
	for _, method := range typ.Methods {
		if method.Name != "Template" && method.Decl.Type.Results != nil {
			add("`."+method.Name+"`", method.Decl.Type.Results.List[0].Type, method.Doc)
		}
	}
	section = "\n## " + typ.Name + "\n\n" + oneLine(typ.Doc) + "\n"
	if rows != "" {
		section += "\n| Field | Type | Note |\n|---|---|---|\n" + rows
	}
	return section, mentioned
}
