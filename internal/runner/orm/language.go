package orm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

// Language is how SQL stands in the migrations of one programming language. The SQL that migrates up is always in
// the language's long form of string, which formatters leave alone, or in a comment above a framework's own operation.
type Language struct {
	comment string
	// special matches what needs a backslash in a long string, besides a backslash.
	special *regexp.Regexp
	// token matches a comment, a string, or the start of the up or down half.
	token *regexp.Regexp
}

const (
	sqlLabel    = " SQL: "
	shortString = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`
)

func newLanguage(comment, special, long, up, down string) *Language {
	return &Language{comment: comment, special: regexp.MustCompile(special), token: regexp.MustCompile(
		comment + sqlLabel + `(.*)|` + long + `|(` + up + `)|(` + down + `)|` + comment + `.*|` + shortString)}
}

// The languages.
var (
	Ruby = newLanguage("#", `#[{$@]|(?m:^[ \t]*SQL[ \t]*$)`,
		`<<~SQL.*\n((?s:.*?))\n[ \t]*SQL(?m:$)`, `\bdef up\b`, `\bdef down\b`)
	Python = newLanguage("#", `"""`,
		`"""((?s:\\.|[^\\])*?)"""`, `\bdef upgrade\b|\bRunSQL\b`, `\bdef downgrade\b|\breverse_sql\b`)
	JavaScript = newLanguage("//", "`|\\$\\{",
		"`((?s:\\\\.|[^\\\\`])*)`", `\basync up\b`, `\basync down\b`)
)

// UpSQL returns the SQL of a migration that schemagen wrote, each statement on the line where it stands.
func (l *Language) UpSQL(migration string) string {
	const stated, long, up, down = 1, 2, 3, 4
	migration = strings.ReplaceAll(migration, "\r\n", "\n")
	var sql strings.Builder
	isUp, copied := false, 0
	for _, match := range l.token.FindAllStringSubmatchIndex(migration, -1) {
		has := func(group int) bool { return match[2*group] >= 0 }
		add := func(group int, decode func(string) string) {
			start, end := match[2*group], match[2*group+1]
			sql.WriteString(strings.Repeat("\n", strings.Count(migration[copied:start], "\n")))
			sql.WriteString(decode(migration[start:end]))
			copied = end
		}
		switch {
		case has(up), has(down):
			isUp = has(up)
		case has(stated):
			add(stated, strings.TrimSpace)
		case has(long) && isUp:
			add(long, l.unescape)
		}
	}
	return sql.String()
}

var escaped = regexp.MustCompile(`\\u[0-9a-f]{4}|\\.`)

func (l *Language) unescape(body string) string {
	if l == Ruby {
		margin := body[:len(body)-len(strings.TrimLeft(body, " "))]
		body = strings.ReplaceAll(body[len(margin):], "\n"+margin, "\n")
	}
	return escaped.ReplaceAllStringFunc(body, func(escape string) string {
		if code, err := strconv.ParseInt(escape[2:], 16, 32); err == nil {
			return string(rune(code))
		}
		return escape[1:]
	})
}

func unicodeEscape(r rune) string { return fmt.Sprintf(`\u%04x`, r) }

// escapeControls replaces control characters other than those kept, and any in also.
func escapeControls(text, kept, also string) string {
	var out strings.Builder
	for _, r := range text {
		if quote.Line(string(r)) != string(r) && !strings.ContainsRune(kept, r) || strings.ContainsRune(also, r) {
			out.WriteString(unicodeEscape(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// long writes SQL as a long string. In Ruby that is a heredoc, whose lines get the margin. The other languages
// would keep a margin as part of the SQL.
func (l *Language) long(sql, margin string) string {
	sql = escapeControls(strings.ReplaceAll(sql, `\`, `\\`), "\n\t", "")
	sql = l.special.ReplaceAllStringFunc(sql, func(special string) string {
		switch {
		case special == `"""`:
			return `\"\"\"`
		case strings.Contains(special, "SQL"):
			return strings.Replace(special, "S", unicodeEscape('S'), 1)
		}
		return `\` + special
	})
	if l == Ruby {
		lines := lists.Map(strings.Split(sql, "\n"), func(line string) string {
			if line == "" {
				return ""
			}
			return margin + "  " + line
		})
		return "<<~SQL\n" + strings.Join(lines, "\n") + "\n" + margin + "SQL"
	}
	if strings.Contains(sql, "\n") || strings.HasSuffix(sql, `"`) {
		sql = "\n" + sql + "\n"
	}
	if l == Python {
		return `"""` + sql + `"""`
	}
	return "`" + sql + "`"
}

// literal writes a statement as a string: a short one if it is one line that need not be read back.
func (l *Language) literal(s pack.Statement, margin string) string {
	if !s.IsUp && !strings.Contains(s.SQL, "\n") {
		return `"` + escapeControls(l.shortEscapes().Replace(s.SQL), "", "") + `"`
	}
	return l.long(s.SQL, margin)
}

func (l *Language) shortEscapes() *strings.Replacer {
	if l == Ruby {
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "#", `\#`)
	}
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`)
}

// changedInComments holds characters that templates.Comment may replace or follow with a space.
const changedInComments = ";$"

// str writes a short string that is the same when it is copied out of a comment.
func (l *Language) str(text string) string {
	return `"` + escapeControls(l.shortEscapes().Replace(text), "", changedInComments) + `"`
}

func (l *Language) strs(texts []string) string { return strings.Join(lists.Map(texts, l.str), ", ") }

// source is a file of code under construction.
type source struct {
	*Language
	strings.Builder
	margin string
}

// lines adds lines at the margin.
func (s *source) lines(lines ...string) {
	for _, line := range lines {
		if line != "" {
			s.WriteString(s.margin + line)
		}
		s.WriteByte('\n')
	}
}

func (s *source) comments(lines []string) {
	for _, line := range lines {
		s.lines(strings.TrimRight(s.comment+" "+line, " "))
	}
}

// explain adds the comment that starts a change, if the statement has one.
func (s *source) explain(comment []string) {
	if comment != nil {
		s.lines("")
		s.comments(comment)
	}
}

// states adds the SQL that the next operation of the framework runs, for reviewers and for later runs.
func (s *source) states(sql string) { s.lines(s.comment + sqlLabel + sql) }

// canState reports whether SQL fits in a comment unchanged.
func canState(sql string) bool { return quote.Line(sql) == sql }

// indented runs write with a wider margin.
func (s *source) indented(by string, write func()) {
	s.margin += by
	write()
	s.margin = strings.TrimSuffix(s.margin, by)
}
