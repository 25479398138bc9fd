package synth

import (
	"math"
	"slices"
)

const (
	// Bit strings of no declared length get one of these.
	flagBits, bitmapBits = 64, 1 << 18
	// bitBudget bounds the bits of one table, which are staged as text.
	bitBudget = 1 << 26
)

// sizeBits settles the length of each bit string. In a table of tags, they are one segment's bitmap.
func (t *table) sizeBits(tagged bool) {
	for _, c := range t.columns {
		if c.Type.Base != "bit" && c.Type.Base != "varbit" {
			continue
		}
		switch {
		case c.Type.Base == "bit":
			c.length = append(slices.Clone(c.Type.Modifiers), 1)[0]
		case tagged:
			c.length = slices.Min(append([]int{bitmapBits}, c.Type.Modifiers...))
		default:
			c.length = slices.Min(append([]int{flagBits}, c.Type.Modifiers...))
		}
		c.bitmap = tagged && c.length > flagBits && !c.Type.Array
	}
}

func (t *table) holdsBitmaps() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.bitmap })
}

// roomForBits is the most rows that a table's bit strings allow. Bitmaps are few and long.
func (t *table) roomForBits() int {
	rows := math.MaxInt
	if t.holdsBitmaps() {
		rows = tagCount * tagCount
	}
	for _, c := range t.columns {
		if c.length > 0 {
			rows = min(rows, bitBudget/c.length)
		}
	}
	return rows
}

// keyBitmaps treats (tag, segment) as unique, even if no index says so.
func (t *table) keyBitmaps() {
	var key []*column
	for _, c := range t.columns {
		if c.looked || c.grouped {
			c.even, key = true, append(key, c)
		}
	}
	if len(key) > 1 {
		t.keys = append(t.keys, key)
	}
}

func (c *column) bits(at place) string {
	bits := make([]byte, c.length)
	for i := range bits {
		bits[i] = '0' + byte(at.random.Uint64()&1)
	}
	return string(bits)
}
