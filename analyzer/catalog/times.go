package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// IsTime reports whether a column holds a date or a timestamp. The column may be nil.
func (c *Column) IsTime() bool {
	return c != nil && !c.Type.Array && slices.Contains([]string{"timestamptz", "timestamp", "date"}, c.Type.Base)
}

var nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// IsEpoch reports whether a column is an integer that represents a time, such as seconds since
// 1970. The type does not show that, so it is judged by the column's default and by common names.
func (c *Column) IsEpoch() bool {
	if c == nil || c.Type.Array || c.Type.Base != "int4" && c.Type.Base != "int8" {
		return false
	}
	return strings.Contains(strings.ToLower(c.Default.SQL()), "epoch") ||
		slices.ContainsFunc(nameWord.FindAllString(c.Name, -1), func(word string) bool {
			word = strings.ToLower(word)
			// A 32-bit column called "time" is more often a duration.
			return slices.Contains([]string{"at", "ts", "timestamp", "epoch", "unix", "unixtime"}, word) ||
				word == "time" && c.Type.Base == "int8"
		})
}
