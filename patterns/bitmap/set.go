package bitmap

import (
	"cmp"
	"slices"

	"schemagen/analyzer/idiom/tagset"
	"schemagen/analyzer/installed"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	// defaultSegmentBits gives bitmaps of 4 kB, two of which fill a page. Smaller ones cost more lookups,
	// and larger ones make each write dearer.
	defaultSegmentBits = 32_000
	// maxTagBytes keeps a tag well inside an index row. Longer ones are answered from the source.
	maxTagBytes = 2000
	// maxPrefixBytes leaves room for a number and the longest suffix, so that no name is clipped.
	maxPrefixBytes = 48
)

// helpers are the suffixes of the objects that stand beside the functions on a table's own bitmaps.
var helpers = []string{
	installed.MarkerName, "rows", "versions", "survey", "combine", "segment", "share", "spread", "counts",
}

func describeSet(in *pattern.Input, layout tagset.Layout, otherSuffixes ...string) templates.BitmapSet {
	set := templates.BitmapSet{
		Tag: layout.Tag.Name, Position: layout.Position.Name, TagType: layout.TagType(), ListType: layout.ListType(),
	}
	base := in.Settings.Naming.TableName(layout.Table.Name.Name, "by_"+layout.Tag.Name)
	set.Prefix = in.Claim(layout.Table, quote.Clip(base, maxPrefixBytes), append(set.Calls(), otherSuffixes...)...)
	return set
}

// markedColumns lists a layout's columns as its marker does.
func markedColumns(layout tagset.Layout) []installed.Column {
	tag := installed.Column{Label: "tag", Name: layout.Tag.Name}
	if layout.Bits == nil {
		return []installed.Column{tag, {Label: "id", Name: layout.Position.Name}}
	}
	return []installed.Column{
		tag, {Label: "segment", Name: layout.Position.Name}, {Label: "bits", Name: layout.Bits.Name},
	}
}

func describeFunctions(in *pattern.Input, layout tagset.Layout) templates.BitmapFunctions {
	change := templates.BitmapFunctions{
		BitmapSet: describeSet(in, layout, helpers...), Bits: layout.Bits.Name,
		SegmentType: layout.PositionType(), NullSegments: !layout.Position.NotNull,
	}
	change.Marker = templates.Marker{
		Name: change.Name(installed.MarkerName), Pattern: id, Table: layout.Table.Name, Columns: markedColumns(layout),
	}
	if lengths := layout.Bits.Type.Modifiers; len(lengths) > 0 {
		change.SegmentBits = lengths[0]
	}
	return change
}

func describeTables(in *pattern.Input, layout tagset.Layout) templates.BitmapTables {
	table, key := layout.Table, layout.Table.PrimaryKey()
	change := templates.BitmapTables{
		BitmapSet: describeSet(in, layout), Array: layout.Tag.Type.Array, IDType: layout.PositionType(),
		IDMayBecomeNull: key == nil || !slices.Contains(key.Columns, layout.Position.Name),
	}
	change.SegmentBits = cmp.Or(int(in.Settings.Bitmap.SegmentBits), defaultSegmentBits)
	if layout.TextTags() {
		change.MaxTagBytes = maxTagBytes
	}
	if index := layout.Key(); index != nil {
		change.KeyIndex = index.FullName()
		if key != nil && key.Index == index {
			change.KeyColumns = key.Columns
		}
	}
	change.Derived = in.NewCopy(id, table, change.Prefix.Name, markedColumns(layout))
	change.Tables, change.ComparesUpdates = []string{"stored"}, true
	for _, suffix := range change.Calls() {
		change.Outside = append(change.Outside, "FUNCTION "+change.Object(suffix))
	}
	return change
}
