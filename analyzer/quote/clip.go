package quote

import "strings"

// MaxNameBytes is the longest name that the server keeps.
const MaxNameBytes = 63

// Clip cuts a name to so many bytes, between characters.
func Clip(name string, bytes int) string {
	if len(name) <= bytes {
		return name
	}
	return strings.ToValidUTF8(name[:bytes], "")
}
