package templates_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/internal/testkit"
	"schemagen/templates"
)

func renderWith(dir string) (string, error) {
	set, err := templates.Load(dir, ".")
	if err != nil {
		return "", err
	}
	index := templates.Index{
		Name: "i", Table: catalog.Name{Schema: "s", Name: "t"}, Keys: []templates.IndexKey{{Column: "a"}},
	}
	steps, err := set.Steps(templates.BuildIndex{Index: index, Leaves: []templates.Index{index}})
	if err != nil {
		return "", err
	}
	return steps[len(steps)-1].Up, nil
}

func TestOverrides(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"index.tmpl", "\ufeff{{ alone }}\r\nSELECT {{ .Name | upper | literal }};", "SELECT 'I';"},
		{"house.tmpl", `{{ define "index-body" }}({{ template "index-keys" . }}) TABLESPACE fast{{ end }}`,
			"CREATE INDEX CONCURRENTLY i ON s.t (a) TABLESPACE fast;"},
		{"index.tmpl", "\n\n{{ if }}", "index.tmpl:3: missing value for if"},
		{"index.tmpl", "{{ step }}\n{{ .Nome }}", "index.tmpl:2:3: "},
		{"index.tmpl", "{{ step }}{{ include \"x\" . }}{{ define \"x\" }}\n{{ include \"x\" . }}{{ end }}",
			`"x" includes itself`},
		{"index.tmpl", "SELECT 1;", "index.tmpl: SQL stands before the first"},
		{"indexes.tmpl", "{{ step }}", "no built-in template has this name"},
		{"index.sql", "", "holds no .tmpl file"},
	} {
		got, err := renderWith(testkit.Folder(t, testkit.Files{c.file: c.text}))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestTemplatesCannotReachTheMachine(t *testing.T) {
	for name := range strings.FieldsSeq(`env expandenv getHostByName now ago date dateInZone toDate
		mustToDate dateModify htmlDate durationRound
		randAlpha randAlphaNum randAscii randNumeric randBytes randInt shuffle uuidv4 bcrypt htpasswd encryptAES
		genPrivateKey genCA genCAWithKey genSelfSignedCert genSignedCert genSignedCertWithKey`) {
		if _, err := renderWith(testkit.Folder(t, testkit.Files{"index.tmpl": "{{ " + name + " }}"})); err == nil ||
			!strings.Contains(err.Error(), "not defined") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	dir := t.TempDir()
	outside := filepath.Join(testkit.Folder(t, testkit.Files{"private": "{{ step }}private"}), "private")
	if err := os.Symlink(outside, filepath.Join(dir, "index.tmpl")); err != nil {
		t.Skip(err)
	}
	if got, err := renderWith(dir); err == nil {
		t.Errorf("followed a link out of the folder: %s", got)
	}
}

func TestExportedTemplatesChangeNothingAndOverwriteNothing(t *testing.T) {
	dir := t.TempDir()
	if _, err := templates.Export(dir, nil); err != nil {
		t.Fatal(err)
	}
	if got, err := renderWith(dir); err != nil || got != "CREATE INDEX CONCURRENTLY i ON s.t (a);" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := templates.Export(dir, []string{"index.tmpl"}); err == nil {
		t.Error("a template was overwritten")
	}
}

func TestABlockBeatsAnExportedCopyOfItsFile(t *testing.T) {
	dir := testkit.Folder(t, testkit.Files{"a-house.tmpl": `{{ define "index-body" }}(ours){{ end }}`})
	if _, err := templates.Export(dir, nil); err != nil {
		t.Fatal(err)
	}
	if got, err := renderWith(dir); err != nil || !strings.Contains(got, "(ours)") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestComment(t *testing.T) {
	got := templates.Comment("a;\n-- +goose Down ${x} migrate:down atlas:txmode")
	if want := "a, -- + goose Down $ {x} migrate :down atlas :txmode"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestNaming(t *testing.T) {
	naming := templates.Naming{Index: "ix_{table}__{columns}", Table: "{purpose}_{table}"}
	if got := naming.IndexName("{columns}", "a", "b") + " " + naming.TableName("t",
		"latest"); got != "ix_{columns}__a_b latest_t" {
		t.Errorf("got %q", got)
	}
}
