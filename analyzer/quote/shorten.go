package quote

import (
	"crypto/sha256"
	"encoding/hex"
)

// Shorten fits a name into so many bytes. A longer one is clipped and ends in a hash of the
// whole, so that it stays distinct and stable.
func Shorten(name string, bytes int) string {
	if len(name) <= bytes {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "_" + hex.EncodeToString(sum[:4])
	return Clip(name, bytes-len(suffix)) + suffix
}
