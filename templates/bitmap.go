package templates

import "schemagen/analyzer/catalog"

// BitmapSet is a family of functions that answer tag queries on one table.
type BitmapSet struct {
	// Prefix starts the name of each function, and has its schema.
	Prefix catalog.Name
	// Tag is the table's tag or tag-array column.
	Tag string
	// Position is its id column, or its segment column if it already holds bitmaps.
	Position string
	// TagType is the SQL type of one tag, and ListType that of the functions' lists.
	TagType, ListType string
	// SegmentBits is the ids per segment. For existing bitmaps it is their declared length, or 0.
	SegmentBits int
}

// Name is the name of the member of the family that ends in suffix.
func (b BitmapSet) Name(suffix string) catalog.Name {
	return catalog.Name{Schema: b.Prefix.Schema, Name: Name(b.Prefix.Name, suffix)}
}

// Object is Name as SQL. It never holds a dollar sign, so it can stand in a function's body.
func (b BitmapSet) Object(suffix string) string { return b.Name(suffix).SQL() }

// Calls lists the suffixes of the functions that applications call, each after those that it needs.
func (BitmapSet) Calls() []string { return []string{"count", "ids", "segments", "count_none"} }

// BitmapFunctions adds the functions that query a table of bitmaps.
type BitmapFunctions struct {
	BitmapSet
	// Marker stands beside the functions.
	Marker Marker
	// Bits is the table's bit-string column.
	Bits string
	// SegmentType is the SQL type of a segment number.
	SegmentType string
	// NullSegments is set when the segment column may be NULL.
	NullSegments bool
}

// Template implements Change.
func (BitmapFunctions) Template() string { return "bitmap.tmpl" }

// Source is the table that holds the bitmaps.
func (b BitmapFunctions) Source() catalog.Name { return b.Marker.Table }

// BitmapTables derives bitmaps from a membership table or tag array, with their upkeep and functions.
type BitmapTables struct {
	BitmapSet
	Derived
	// Array is set when Tag is an array column.
	Array bool
	// IDType is the SQL type of an id.
	IDType string
	// IDMayBecomeNull is set unless a primary key keeps the id NOT NULL.
	IDMayBecomeNull bool
	// KeyIndex is the index that keeps the table from holding one id and tag twice. It is empty if there is none.
	KeyIndex catalog.Name
	// KeyColumns are that index's, if it is the primary key.
	KeyColumns []string
	// MaxTagBytes is the longest tag that gets a bitmap; 0 for a type of fixed size.
	MaxTagBytes int
}

// Template implements Change.
func (BitmapTables) Template() string { return "bitmap-tables.tmpl" }

// Unique reports whether the table cannot hold one id and tag twice.
func (b BitmapTables) Unique() bool { return b.KeyIndex.Name != "" }

// FitsInPage reports whether a bitmap can stay in its row.
func (b BitmapTables) FitsInPage() bool { return b.SegmentBits <= 1<<15 }

// SparseBelow is the number of members from which a bitmap is not compressed. It is then smaller than their rows.
func (b BitmapTables) SparseBelow() int { return max(2, b.SegmentBits/256) }

// WorthwhileMembers is the number of the table's rows that take as long to read as one bitmap.
func (b BitmapTables) WorthwhileMembers() int { return max(2, b.SegmentBits/512) }
