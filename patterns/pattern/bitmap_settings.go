package pattern

import (
	"fmt"
	"strconv"
)

// BitmapSettings tune parallel-bitmap.
type BitmapSettings struct {
	// SegmentBits is how many ids each new bitmap covers.
	SegmentBits SegmentBits `yaml:"segment-bits"`
}

// SegmentBits is the length of a bitmap.
type SegmentBits int

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *SegmentBits) UnmarshalText(text []byte) error {
	const least, most = 1 << 6, 1 << 23
	n, err := strconv.Atoi(string(text))
	if err != nil || n < least || n > most {
		return fmt.Errorf("%q must be a number from %d to %d", text, least, most)
	}
	*s = SegmentBits(n)
	return nil
}
