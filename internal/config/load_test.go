package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"schemagen/internal/testkit"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	return Load(testkit.Folder(t, testkit.Files{FileName: text}))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "schema: a.sql\r\nworkload: [q.sql, r.sql]\r\npg-version: 16\r\nnow: " +
		"2026-01-02T03:04:05Z\r\nallow:\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, utf16} {
		cfg, err := load(t, saved)
		if err != nil || !slices.Equal(cfg.Schema, []string{"a.sql"}) || len(cfg.Workload) != 2 ||
			cfg.PGVersion != 16 || cfg.Now.Day() != 2 || cfg.Root == "" {
			t.Errorf("%q: %+v, %v", saved, cfg, err)
		}
	}
	for _, blank := range []string{"", "# nothing yet\n", "---\n"} {
		if _, err := load(t, blank); err != nil {
			t.Errorf("%q: %v", blank, err)
		}
	}
}

func TestMistakesNameTheirLineAndTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"dir: m\nshema: a": `schemagen.yaml:2: unknown key "shema"; did you mean "schema"?`,
		"pg_version: 15":   `did you mean "pg-version"?`,
		"Runner: goose":    `did you mean "runner"?`,
		"queries: q":       `did you mean "workload"?`,
		"min-benefit: 3":   `did you mean "indexes.min-benefit"?`,
		"indexes:\n  max_per_tabel: 3": `schemagen.yaml:2: unknown key "indexes.max_per_tabel"; ` +
			`did you mean "max-per-table"?`,
		"max-indexes: 3":                 `did you mean "indexes.max-per-table"?`,
		"colour: red":                    "the keys here are allow, ",
		"pg-version: new":                "schemagen.yaml:1: pg-version must be a whole number",
		"now: yesterday":                 "now must be a time",
		"dir: [a, b]":                    "dir must be a single value",
		"dismiss: [x]":                   `dismiss must hold "key: value" lines`,
		"dismiss:\n  covering-index-1:":  "schemagen.yaml:2: give the reason",
		"naming:\n  index: idx_{tables}": "schemagen.yaml:2: naming.index: ",
		"dir: a\ndir: b":                 "schemagen.yaml:2: ",
		"dir: a\n\tschema: b":            "schemagen.yaml:2: ",
		"schema: &a [*a]":                "must be a single value",
		"&a {<<: *a}":                    "schemagen.yaml",
		"dir: a\n---\nschema: b":         "schemagen.yaml:3: ",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzWindowsSavingChangesNothing(f *testing.F) {
	f.Add("schema: &a a.sql\nworkload: [*a, r.sql]\npg-version: 16\nallow: a, b\ndismiss:\n  x: why\nindexes:\n  " +
		"max-per-table: 3\n")
	f.Add("schema: &a [*a]\nindexes: &b {<<: *b}\nnow: 2026-01-02\n---\n")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		var results [2]string
		for i, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			testkit.WriteFiles(t, root, testkit.Files{FileName: saved})
			cfg, err := Load(root)
			if err != nil && !strings.HasPrefix(err.Error(), FileName+":") {
				t.Errorf("the error names no file: %v", err)
			}
			read, _ := yaml.Marshal(cfg)
			results[i] = fmt.Sprint(string(read), err)
		}
		if results[0] != results[1] {
			t.Errorf("got %q", results)
		}
	})
}
