package templates

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzNamesFitAndStayDistinct(f *testing.F) {
	f.Add("orders", "id")
	f.Add(strings.Repeat("é", 40), "x")
	f.Fuzz(func(t *testing.T, table, column string) {
		if !utf8.ValidString(table) || !utf8.ValidString(column) {
			return
		}
		taken := map[string]bool{}
		for range 12 {
			name := FreeName(func(name string) bool { return taken[name] }, table, column)
			if taken[name] || len(name) > 63 || !utf8.ValidString(name) {
				t.Fatalf("got %q", name)
			}
			taken[name] = true
		}
		if whole := table + "_" + column; len(whole) <= 63 && Name(table, column) != whole {
			t.Errorf("%q became %q", whole, Name(table, column))
		}
	})
}

func FuzzCommentsHoldNoDirective(f *testing.F) {
	for _, seed := range []string{"a;\n-- +goose Down", "migrate:up", "${x}", "---- create above / drop below ----",
		"+migrate:up", "atlas:txmode"} {
		f.Add(seed)
	}
	acted := regexp.MustCompile(`(?i)[\r\n;]|\+goose|\+migrate|migrate:|atlas:|\$\{|create above / drop below`)
	f.Fuzz(func(t *testing.T, text string) {
		if found := acted.FindString(Comment(text)); found != "" {
			t.Errorf("%q keeps %q", text, found)
		}
	})
}
