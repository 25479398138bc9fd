package sqltext

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLoad(t *testing.T) {
	root := filepath.Join(t.TempDir(), "[app]")
	for _, name := range []string{"db/10_b.sql", "db/9_a.SQL", "db/sub/c.sql", "db/.git/d.sql", "db/e.go"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for paths, want := range map[string][]string{
		"db":                  {"db/9_a.SQL", "db/10_b.sql", "db/sub/c.sql"},
		"db/sub/c.sql db":     {"db/sub/c.sql", "db/9_a.SQL", "db/10_b.sql"},
		"**/sub db/e.go":      {"db/sub/c.sql", "db/e.go"},
		"db/*":                {"db/9_a.SQL", "db/10_b.sql", "db/sub/c.sql"},
		"db/*.{go,SQL}":       {"db/9_a.SQL", "db/e.go"},
		root + "/db/10_b.sql": {"db/10_b.sql"},
	} {
		files, err := Load(root, strings.Fields(paths))
		var got []string
		for _, file := range files {
			got = append(got, file.Path)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v, %s", paths, err, diff)
		}
	}
	if _, err := Load(root, []string{"db/*.txt"}); err == nil || !strings.Contains(err.Error(), "db/*.txt") {
		t.Error(err)
	}
}

func TestDecode(t *testing.T) {
	for _, data := range []string{"é\n", "\ufeffé\r\n", "é\r", "\xff\xfe\xe9\x00\r\x00\n\x00",
		"\xfe\xff\x00\xe9\x00\n"} {
		if file, err := Decode("f", []byte(data)); file.Text != "é\n" {
			t.Errorf("%q: %q, %v", data, file.Text, err)
		}
	}
	if _, err := Decode("f", []byte("PGDMP\x01\x0e\x00")); err == nil {
		t.Error("an archive passed for text")
	}
}
