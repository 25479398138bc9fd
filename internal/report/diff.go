package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"schemagen/internal/pipeline"
	"schemagen/internal/runner"
	"schemagen/templates"
)

// Locator names a file from the top of the repository, as git and GitHub want it.
type Locator func(file string) string

// Diff prints the files that generate would write as a patch for git apply.
func Diff(w io.Writer, files []runner.File, locate Locator) error {
	out := bufio.NewWriter(w)
	for _, file := range files {
		name := strings.TrimPrefix(locate(file.Name), "/")
		from, to := gitQuote("a/"+name), gitQuote("b/"+name)
		fmt.Fprintln(out, "diff --git", from, to)
		if file.Replaces == "" {
			fmt.Fprintln(out, "new file mode 100644")
			from = "/dev/null"
		}
		fmt.Fprint(out, udiff.Unified(from, to, file.Replaces, file.Text))
	}
	return out.Flush()
}

// gitQuote writes a path with unusual bytes as git does: in quotes, with octal escapes.
func gitQuote(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + quoted.String() + `"`
}

// shownRewrite gives a rewrite as a diff of the user's text, unless it keeps none of that text's lines.
func shownRewrite(query pipeline.Query) string {
	const context = 2
	if query.Analysis == nil {
		return query.Rewrite
	}
	before, after := templates.WithoutPasswords(query.Analysis.Text)+"\n", query.Rewrite+"\n"
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), context)
	var text strings.Builder
	keeps, marks := false, map[udiff.OpKind]string{udiff.Delete: "- ", udiff.Insert: "+ ", udiff.Equal: "  "}
	for i, hunk := range diff.Hunks {
		if i > 0 || hunk.FromLine > 1 {
			text.WriteString("  …\n")
		}
		for _, line := range hunk.Lines {
			keeps = keeps || line.Kind == udiff.Equal
			text.WriteString(marks[line.Kind] + line.Content)
		}
	}
	if err != nil || !keeps {
		return query.Rewrite
	}
	return text.String()
}
