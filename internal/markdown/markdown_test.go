package markdown

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"orders_placed_at (a, b)":  "orders_placed_at (a, b)",
		"_a_ *b* `c` ~d~ $1 | \\":  "\\_a\\_ \\*b\\* \\`c\\` \\~d\\~ \\$1 \\| \\\\",
		"</details><img src=x>&#0": "&lt;/details&gt;&lt;img src=x&gt;&amp;#&#8203;0",
		"![x](http://a.test)":      "!\\[x\\](http:&#8203;//a.test)",
		"@team #12 tags @> $1":     "@&#8203;team #&#8203;12 tags @&gt; \\$1",
		"a\n# b":                   "a # b",
	} {
		if got := Text(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCodeCannotBeEnded(t *testing.T) {
	if got := Code("sql", "a\n````\nb"); got != "`````sql\na\n````\nb\n`````\n" {
		t.Error(got)
	}
}

func TestFitDropsTheLeastImportantAndSaysSo(t *testing.T) {
	var c Comment
	big := c.Add(Block{Rank: 2, Kind: "details", Text: strings.Repeat("d", maxBytes/2)})
	c.Add(Block{Rank: 3, Kind: "notes", Under: big, Text: "note"})
	c.Add(Block{Rank: 4, Text: "small"})
	c.Add(Block{Rank: 1, Text: strings.Repeat("x", maxBytes/2+1)})
	got := strings.ReplaceAll(c.Fit("See the log."), "xx", "")
	if want := "smallx\n> Left out to fit GitHub's size limit: details (1), notes (1). See the log.\n"; got != want {
		t.Errorf("got %q", got)
	}
}
