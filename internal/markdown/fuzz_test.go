package markdown

import (
	"html"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"schemagen/analyzer/quote"
)

// shown renders Markdown as GitHub does, and returns the text between two pieces of HTML. It fails on any other markup.
func shown(t *testing.T, markdown, before, after string) string {
	t.Helper()
	var page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	_, rest, starts := strings.Cut(page.String(), before)
	text, ends := strings.CutSuffix(rest, after)
	if !starts || !ends || strings.Contains(text, "<") {
		t.Fatalf("%q renders as %q", markdown, page.String())
	}
	return html.UnescapeString(text)
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"_a_ *b* `c` ~d~ | \\", "<img src=x> &amp;",
		"![x](http://a.test) www.a.test a@b.test", "```\n````\n# b", "é_a_é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r\u200b") {
			return
		}
		cell := shown(t, "| a |\n|---|\n| ( "+Text(text)+" ) |\n", "<td>( ", " )</td>\n</tr>\n</tbody>\n</table>\n")
		if got := strings.ReplaceAll(cell, "\u200b", ""); got != quote.Line(text) {
			t.Errorf("%q shows as %q", text, got)
		}
		if got := shown(t, Code("sql", text), `<code class="language-sql">`,
			"\n</code></pre>\n"); strings.TrimSpace(got) != strings.TrimSpace(text) {
			t.Errorf("%q shows as the code %q", text, got)
		}
	})
}
