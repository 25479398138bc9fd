package sqltext

import "regexp"

const (
	// nameMark comes before a query's name in HugSQL and PgTyped. sqlc and yesql write "name:".
	nameMark = `(?::name-?|:snip-?|@name)[ \t]+`
	// nameComment is a comment up to the name. PgTyped's may have other lines first.
	nameComment = `(?:(?:--[ \t]*|/\*[\s*]*)(?:name:[ \t]*|` + nameMark +
		`)|/\*(?:[^*]|\*+[^*/])*\n[ \t*]*@name[ \t]+)\S`
)

var (
	startsWithName = regexp.MustCompile(`^` + nameComment)
	nameLine       = regexp.MustCompile(`(?m)^` + nameComment)
	markedName     = regexp.MustCompile(`^` + nameMark + `(\S+)`)
)

// NamesQueries reports whether a line of the text starts a comment that names a query.
func NamesQueries(text string) bool { return nameLine.MatchString(text) }

// MarkedName returns the name that a line within a comment gives in HugSQL's or PgTyped's way, or "".
func MarkedName(line string) string {
	if match := markedName.FindStringSubmatch(line); match != nil {
		return match[1]
	}
	return ""
}
