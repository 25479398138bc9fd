package templates

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"schemagen/analyzer/quote"
)

// Name joins parts with underscores into an identifier that the server will not truncate.
// A longer one is clipped and ends in a hash of the whole, so that it stays distinct and stable.
func Name(parts ...string) string {
	return shorten(strings.Join(parts, "_"), quote.MaxNameBytes)
}

func shorten(name string, bytes int) string {
	if len(name) <= bytes {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "_" + hex.EncodeToString(sum[:4])
	return quote.Clip(name, bytes-len(suffix)) + suffix
}

// FreeName is Name, numbered from 2 while taken holds.
func FreeName(taken func(string) bool, parts ...string) string {
	name := Name(parts...)
	for n := 2; taken(name); n++ {
		name = Name(strings.Join(parts, "_") + strconv.Itoa(n))
	}
	return name
}
