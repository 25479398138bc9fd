package pattern

import (
	"fmt"
	"math/bits"
	"strconv"
)

// BitmapSettings tune parallel-bitmap.
type BitmapSettings struct {
	// SegmentBits is how many ids each new bitmap covers.
	SegmentBits SegmentBits `yaml:"segment-bits"`
}

// SegmentBits is a power of two, so that a shift turns any id, negative too, into its segment.
type SegmentBits int

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *SegmentBits) UnmarshalText(text []byte) error {
	const least, most = 1 << 6, 1 << 23
	n, err := strconv.Atoi(string(text))
	if err != nil || n < least || n > most || bits.OnesCount(uint(n)) != 1 {
		return fmt.Errorf("%q must be a power of two from %d to %d", text, least, most)
	}
	*s = SegmentBits(n)
	return nil
}
