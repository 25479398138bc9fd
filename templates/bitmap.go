package templates

import (
	"math/bits"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// BitmapSet is a family of objects that answer tag queries on one table.
type BitmapSet struct {
	// Source is the table that the workload queries.
	Source catalog.Name
	// Prefix starts the name of every new object, which stands in the source's schema.
	Prefix string
	// Tag is the source's tag or tag-array column.
	Tag string
	// Position is the source's id column, or its segment column where Bits is set.
	Position string
	// Bits is the source's bit-string column; it is empty unless the source already holds bitmaps.
	Bits string
	// Array is set when Tag is an array column.
	Array bool
	// Unique is set when the source cannot hold one id and tag twice.
	Unique bool
	// NullSegments is set when the source's segment column may be NULL.
	NullSegments bool
	// TagType is the SQL type of one tag, and ListType that of the functions' lists.
	TagType, ListType string
	// IDType and SegmentType are the SQL types in which the functions return those.
	IDType, SegmentType string
	// MaxTagBytes is the longest tag that gets a bitmap; 0 for a type of fixed size.
	MaxTagBytes int
	// SegmentBits is the ids per segment: a power of two for new bitmaps, and for existing
	// ones their declared length, or 0.
	SegmentBits int
}

// BitmapParts are the suffixes of a set's tables, functions and triggers.
var BitmapParts = []string{
	"bitmaps", "pending",
	"combine", "compact", "copy_rights", "count", "count_none", "counts", "fold", "ids", "patch", "plain", "rebuild",
	"segment", "segments", "share", "spread", "survey", "track", "usable",
	"insert", "update", "delete", "truncate", "replica",
}

// BitmapFunctions adds the functions that query a table of bitmaps.
type BitmapFunctions struct{ BitmapSet }

// Template implements Change.
func (BitmapFunctions) Template() string { return "bitmap.tmpl" }

// BitmapTables derives bitmaps from a membership table or tag array, with their upkeep and functions.
type BitmapTables struct{ BitmapSet }

// Template implements Change.
func (BitmapTables) Template() string { return "bitmap-tables.tmpl" }

// Name is the name of the member of the family that ends in suffix.
func (b BitmapSet) Name(suffix string) catalog.Name {
	return catalog.Name{Schema: b.Source.Schema, Name: Name(b.Prefix, suffix)}
}

// Object is Name as SQL. It never holds a dollar sign, so it can stand in a function's body.
func (b BitmapSet) Object(suffix string) string { return b.Name(suffix).SQL() }

// Origin says which columns the family reads. It stands in one function's body, where a later run finds it.
func (b BitmapSet) Origin() string {
	columns := slices.DeleteFunc([]string{b.Tag, b.Position, b.Bits}, func(name string) bool { return name == "" })
	return Comment("Answers for " + b.Source.SQL() + " (" + quote.Idents(columns) + ").")
}

// Shift turns an id into its segment.
func (b BitmapSet) Shift() int { return bits.TrailingZeros(uint(b.SegmentBits)) }

// FoldAt is how many pending changes to one bitmap are worth rewriting it: one for every 2 kB.
func (b BitmapSet) FoldAt() int { return max(2, b.SegmentBits/16384) }
