// Package quote turns users' text into SQL that stays text.
package quote

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v5"
)

var (
	// newerKeyword matches the words that PostgreSQL 17 and 18 restrict and the parser does not.
	newerKeyword = regexp.MustCompile(`^(json|json_(exists|query|scalar|serialize|table|value)|merge_action)$`)
	keywords     sync.Map
)

// Ident quotes an identifier where any supported server needs it. Characters that a
// migration runner could act on inside quotes are written as Unicode escapes.
func Ident(name string) string {
	if isPlain(name) && !isKeyword(name) {
		return name
	}
	name = strings.ReplaceAll(name, `"`, `""`)
	if !strings.ContainsFunc(name, confusesRunners) {
		return `"` + name + `"`
	}
	return `U&"` + escape(name, `\`) + `"`
}

// Idents quotes a list of identifiers.
func Idents(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Ident(name)
	}
	return strings.Join(quoted, ", ")
}

// Qualified quotes a name with its schema.
func Qualified(schema, name string) string {
	if schema == "" {
		return Ident(name)
	}
	return Ident(schema) + "." + Ident(name)
}

// Literal quotes a string constant, whatever standard_conforming_strings is. It cannot end a $$ quote around it.
func Literal(text string) string {
	text = strings.ReplaceAll(text, "'", "''")
	if !strings.ContainsFunc(text, isControl) && !strings.Contains(text, `\`) && !strings.Contains(text, "$$") {
		return "'" + text + "'"
	}
	return "E'" + escape(text, `\u`) + "'"
}

// Dollar wraps a function or DO body in a dollar quote that the body cannot end.
func Dollar(body string) string {
	tag := "$$"
	for n := 1; strings.Index(body+tag, tag) < len(body); n++ {
		tag = "$body" + strconv.Itoa(n) + "$"
	}
	return tag + body + tag
}

// Line flattens text to one line with no control characters, for a comment or a terminal.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return ' '
		}
		return r
	}, text)
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// confusesRunners holds for line breaks, statement ends and the start of a dollar quote, placeholder or annotation.
func confusesRunners(r rune) bool {
	return isControl(r) || r == ';' || r == '$' || r == '+'
}

func escape(text, prefix string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\\':
			out.WriteString(`\\`)
		case confusesRunners(r):
			hex := strconv.FormatInt(int64(r), 16)
			out.WriteString(prefix + "0000"[len(hex):] + hex)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isPlain(name string) bool {
	return name != "" && name[0] > '9' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == ""
}

func isKeyword(word string) bool {
	if len(word) > len("current_timestamp") || strings.ContainsAny(word, "0123456789") {
		return false
	}
	if known, ok := keywords.Load(word); ok {
		return known == true
	}
	scan, err := pg.Scan(word)
	restricted := err != nil || scan.Tokens[0].KeywordKind > pg.KeywordKind_UNRESERVED_KEYWORD ||
		newerKeyword.MatchString(word)
	keywords.Store(word, restricted)
	return restricted
}
