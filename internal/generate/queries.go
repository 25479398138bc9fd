package generate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/pipeline"
	"schemagen/internal/runner"
)

// QueryEdits returns each query file with the rewrites of the findings that are not held. All other bytes stay
// as they are. It also lists the rewrites that the user must make by hand. It writes nothing.
func QueryEdits(root string, plan *pipeline.Plan) (files []runner.File, byHand []sqltext.Skipped, err error) {
	var names []string
	byFile := map[string][]pipeline.Query{}
	for _, finding := range plan.Findings {
		for _, query := range finding.Queries {
			if finding.Held || query.Rewrite == "" {
				continue
			}
			if why := whyNotEditable(query); why != "" {
				byHand = append(byHand, sqltext.Skipped{Position: query.Position,
					Reason: "rewrite this by hand: " + why})
			} else if byFile[query.File] = append(byFile[query.File], query); len(byFile[query.File]) == 1 {
				names = append(names, query.File)
			}
		}
	}
	slices.Sort(names)
	for _, name := range names {
		data, err := os.ReadFile(locate(root, name))
		if err != nil {
			return nil, nil, err
		}
		text, missed := edit(string(data), byFile[name])
		if byHand = append(byHand, missed...); text != string(data) {
			files = append(files, runner.File{Name: name, Text: text, Replaces: string(data)})
		}
	}
	return files, byHand, nil
}

func whyNotEditable(query pipeline.Query) string {
	switch text, err := query.Analysis.Respell(query.RewriteSQL); {
	case !query.Analysis.Editable || query.Analysis.Inside != nil || query.File == "stdin":
		return "it is not in a query file"
	case err != nil:
		return err.Error()
	case text != query.Rewrite:
		return "it holds a password"
	}
	return ""
}

func locate(root, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(root, name)
}

// IsUTF16 reports whether a file's bytes start with the mark of UTF-16.
func IsUTF16(data string) bool { return encodingOf(data) != encoding.Nop }

// encodingOf returns one that keeps the byte order mark as a character.
func encodingOf(data string) encoding.Encoding {
	switch {
	case strings.HasPrefix(data, "\xff\xfe"):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(data, "\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// edit puts each rewrite in the place of its query, with the line ends that the file has there.
func edit(data string, queries []pipeline.Query) (edited string, missed []sqltext.Skipped) {
	codec := encodingOf(data)
	text, _ := codec.NewDecoder().String(data)
	again, _ := codec.NewEncoder().String(text)
	ends := lineEnd.FindAllStringIndex(text, -1)
	slices.SortStableFunc(queries, func(a, b pipeline.Query) int { return a.Line - b.Line })
	var out strings.Builder
	done := 0
	for _, query := range queries {
		from, to := find(text, ends, query, done)
		if to == 0 || again != data {
			missed = append(missed, sqltext.Skipped{
				Position: query.Position,
				Reason:   "rewrite this by hand: the file no longer has this text, or is damaged",
			})
			continue
		}
		separator := "\n"
		if len(ends) > 0 {
			end := ends[min(query.Line, len(ends))-1]
			separator = text[end[0]:end[1]]
		}
		out.WriteString(text[done:from] + strings.ReplaceAll(query.Rewrite, "\n", separator))
		done = to
	}
	if edited, err := codec.NewEncoder().String(out.String() + text[done:]); err == nil && done > 0 {
		return edited, missed
	}
	return data, missed
}

// find returns the span of a query's text, which starts on its line and not before an offset. It is empty if there is
// none.
func find(text string, ends [][]int, query pipeline.Query, offset int) (from, to int) {
	if query.Line > len(ends)+1 {
		return 0, 0
	}
	limit := len(text)
	if query.Line <= len(ends) {
		limit = ends[query.Line-1][0]
	}
	if query.Line > 1 {
		offset = max(offset, ends[query.Line-2][1])
	}
	lines := strings.Split(query.Analysis.Text, "\n")
	for from = offset; from < limit; from++ {
		if rest, ok := cutLines(text[from:], lines); ok && endsStatement(rest) {
			return from, len(text) - len(rest)
		}
	}
	return 0, 0
}

func cutLines(text string, lines []string) (rest string, ok bool) {
	for i, line := range lines {
		if end := lineEnd.FindString(text[:min(2, len(text))]); i > 0 {
			text = strings.TrimPrefix(text, end)
		}
		if text, ok = strings.CutPrefix(text, line); !ok {
			return "", false
		}
	}
	return text, true
}

// endsStatement tells a statement from a longer one on the same line that starts with the same text.
func endsStatement(rest string) bool {
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		rest = rest[:end]
	}
	lexer := sqltext.NewLexer(rest)
	next := lexer.Next()
	return next.Kind == sqltext.End || next.Kind == sqltext.Comment || next.Is(";", `\`)
}

// WriteQueries replaces each file at once, and keeps its permissions.
func WriteQueries(root string, files []runner.File) error {
	for _, file := range files {
		if err := replace(locate(root, file.Name), file.Text); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

func replace(link, text string) error {
	path, err := filepath.EvalSymlinks(link)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	out, err := os.CreateTemp(filepath.Dir(path), ".schemagen-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(out.Name()) }() // It is gone already when all goes well.
	_, err = out.WriteString(text)
	if err = errors.Join(err, out.Chmod(info.Mode().Perm()), out.Sync(), out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), path)
}
