package runner

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner/pack"
	"schemagen/templates"
)

func FuzzWhatIsWrittenReadsBackAsItsUpSteps(f *testing.F) {
	for _, seed := range []string{
		"plain", "\n-- +goose Down\n", "\n-- migrate:down\n", "\n" + ternDivider,
		"\n-- Up Migration\n-- Down Migration\n", "a;'$$", breakpoint, "\n" + blockEnd,
		"#{a} #@b ${c} `d` \\u0041 \"\"\" \u2028",
		"\nSQL\n  def down\n\treverse_sql async down\r\n# SQL: DROP TABLE t;",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		// A predicate holds a constant as the user wrote it, line breaks included.
		raw := strings.NewReplacer("'", "''", "\r", "").Replace(text)
		for _, constant := range []string{quote.Literal(text), "'" + raw + "'"} {
			up := "COMMENT ON TABLE " + quote.Ident(text) + " IS " + constant
			change := pack.Change{
				ID: "x", Title: text, Header: []string{"For " + templates.Comment(text)},
				Steps: []templates.Step{{Up: up + ";", Down: "DROP TABLE t;", Transactional: len(text)%2 == 0}},
			}
			for _, r := range writable {
				if r.language == nil && constant[0] == '\'' && strings.Contains(text, "\n") ||
					r.misread(change.Parsed()) != "" {
					continue
				}
				if read := writeAndRead(t, r, change); !slices.Equal(read, []string{up}) {
					t.Errorf("%s reads %q, want %q", r.Name, read, up)
				}
			}
		}
	})
}

func writeAndRead(t *testing.T, r *Runner, change pack.Change) (statements []string) {
	folder := Folder{Runner: r, path: "/nowhere/shop/migrations", root: "/nowhere"}
	out, err := folder.Layout([]pack.Change{change}, pack.Rules{}, time.Unix(1_800_000_000, 0))
	if err != nil {
		t.Fatalf("%s: %v", r.Name, err)
	}
	for _, file := range out.Files {
		up := upPart(sqltext.File{Text: file.Text})
		if r.language != nil {
			up.Text = r.language.UpSQL(file.Text)
		}
		if r.file.MatchString(file.Name) && !neverUp(file.Name, nil) {
			for _, statement := range sqltext.Schema(up) {
				if !pack.Frames(statement) {
					statements = append(statements, statement.Text)
				}
			}
		}
	}
	return statements
}

func FuzzDownSectionsKeepLineNumbers(f *testing.F) {
	f.Add("-- +goose Up\na\n-- +goose Down\nb\n-- migrate:up\nc\n" + ternDivider + "\nd\n")
	f.Fuzz(func(t *testing.T, text string) {
		before, after := strings.Split(text+"\n", "\n"),
			strings.Split(upPart(sqltext.File{Text: text + "\n"}).Text, "\n")
		if !slices.EqualFunc(before, after,
			func(line, kept string) bool { return kept == line || kept == "" || kept == ";" }) {
			t.Errorf("%q became %q", before, after)
		}
	})
}

func FuzzTheNextVersionRunsLater(f *testing.F) {
	for _, seed := range []string{
		"0009_a.sql", "V1.2_9__a.sql", "20260101235959_a.sql", "2026-01-01_a.sql", "2026_12_31_999_a.sql",
		"1700000000_a.up.sql", "0_init/migration.sql", "2000_00_98.sql", "108_a.rb", "1767225600000-A.ts",
	} {
		f.Add(seed, uint32(1_800_000_000))
	}
	f.Fuzz(func(t *testing.T, name string, seconds uint32) {
		for _, r := range writable {
			folder := Folder{Runner: r, names: []string{name}, path: "/nowhere", root: "/nowhere"}
			if folder.migrations = folder.list(r); folder.lastVersion() == "" {
				continue
			}
			change := pack.Change{
				Steps: []templates.Step{{Up: "SELECT 1;", Transactional: true}, {Up: "SELECT 2;", Transactional: true}},
			}
			out, err := folder.Layout([]pack.Change{change}, pack.Rules{}, time.Unix(int64(seconds), 0))
			if err != nil {
				continue // A refusal is safe.
			}
			want := []string{name}
			for _, file := range out.Files {
				folder.names = append([]string{file.Name}, folder.names...)
				if r.file.MatchString(file.Name) && !neverUp(file.Name, nil) {
					want = append(want, file.Name)
				}
			}
			var got []string
			for _, m := range folder.list(r) {
				got = append(got, m.name)
			}
			if len(want) != 3 || !slices.Equal(got, want) {
				t.Errorf("%s runs %q, want %q", r.Name, got, want)
			}
		}
	})
}
