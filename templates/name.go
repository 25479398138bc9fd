package templates

import (
	"strconv"
	"strings"

	"schemagen/analyzer/quote"
)

// Name joins parts with underscores into an identifier that the server will not truncate.
func Name(parts ...string) string {
	return quote.Shorten(strings.Join(parts, "_"), quote.MaxNameBytes)
}

// FreeName is Name, numbered from 2 while taken holds.
func FreeName(taken func(string) bool, parts ...string) string {
	name := Name(parts...)
	for n := 2; taken(name); n++ {
		name = Name(strings.Join(parts, "_") + strconv.Itoa(n))
	}
	return name
}
