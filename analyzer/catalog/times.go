package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// IsTime reports whether a column holds a date or a timestamp. It takes a nil column.
func (c *Column) IsTime() bool {
	return c != nil && !c.Type.Array && slices.Contains([]string{"timestamptz", "timestamp", "date"}, c.Type.Base)
}

var nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// IsEpoch reports whether a column is a whole number that stands for a time, as seconds since 1970 do.
// Its type cannot tell it from a measurement, so its default and the customary names have to.
func (c *Column) IsEpoch() bool {
	if c == nil || c.Type.Array || c.Type.Base != "int4" && c.Type.Base != "int8" {
		return false
	}
	return strings.Contains(strings.ToLower(c.Default.SQL()), "epoch") ||
		slices.ContainsFunc(nameWord.FindAllString(c.Name, -1), func(word string) bool {
			word = strings.ToLower(word)
			// A narrow "time" is more often a duration.
			return slices.Contains([]string{"at", "ts", "timestamp", "epoch", "unix", "unixtime"}, word) || word == "time" && c.Type.Base == "int8"
		})
}
