package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"schemagen/docs"
	"schemagen/patterns"
)

var (
	link = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
	// An excerpt is a code block or a quotation under a comment that names its source.
	excerpt = regexp.MustCompile("<!-- from (\\S+) -->\n(?:```\\w*\n((?s).*?)```|((?:>.*\n)+))")
	quoted  = regexp.MustCompile(`(?m)^> ?`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := doublestar.FilepathGlob("**/*.md")
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		texts[path] = read(t, path)
	}
	return texts
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestLinksLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// The sources are golden files, so an excerpt that passes is what the product prints.
func TestExcerptsAreInTheirSources(t *testing.T) {
	found := 0
	for path, text := range pages(t) {
		for _, match := range excerpt.FindAllStringSubmatch(text, -1) {
			found++
			if shown := match[2] + quoted.ReplaceAllString(match[3],
				""); !strings.Contains(read(t, filepath.Join("..", match[1])), shown) {
				t.Errorf("%s shows what %s does not hold:\n%s", path, match[1], shown)
			}
		}
	}
	if found == 0 {
		t.Error("no page has an excerpt")
	}
}

func TestEveryPatternHasAPageAndACase(t *testing.T) {
	plans, err := doublestar.FilepathGlob("../{examples,golden/testdata}/**/expected/plan.txt")
	if err != nil {
		t.Fatal(err)
	}
	var expected strings.Builder
	for _, path := range plans {
		expected.WriteString(read(t, path))
	}
	for _, p := range patterns.All {
		if page, err := docs.Pattern(p.ID); err != nil || !strings.HasPrefix(page, "# "+p.ID) {
			t.Errorf("%s has no page: %v", p.ID, err)
		}
		if !strings.Contains(expected.String(), "  "+p.ID+"-") {
			t.Errorf("%s fires in no golden case", p.ID)
		}
	}
}
