package quote

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	quotedIdent = regexp.MustCompile(`(?:U&)?"(?:[^"]|"")*"`)
	escaped     = regexp.MustCompile(`\\(?:\\|[0-9a-f]{4})`)
)

// Regclass turns a name that Ident or Qualified has quoted into a string constant for regclass
// and its kin, which cannot read Unicode escapes within a name.
func Regclass(sql string) string {
	return Literal(quotedIdent.ReplaceAllStringFunc(sql, func(ident string) string {
		ident, hasEscapes := strings.CutPrefix(ident, "U&")
		if !hasEscapes {
			return ident
		}
		return escaped.ReplaceAllStringFunc(ident, func(escape string) string {
			if code, err := strconv.ParseInt(escape[1:], 16, 32); err == nil {
				return string(rune(code))
			}
			return `\`
		})
	}))
}
