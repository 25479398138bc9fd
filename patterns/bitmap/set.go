package bitmap

import (
	"cmp"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/tagset"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	// defaultSegmentBits gives bitmaps of 64 kB. Smaller ones cost more lookups; larger ones
	// fall out of the processor's cache and make each fold dearer.
	defaultSegmentBits = 1 << 19
	// maxTagBytes keeps a tag well inside an index row. Longer ones are answered from the source.
	maxTagBytes = 2000
	// maxPrefixBytes leaves room for a number and the longest suffix, so that no name is clipped.
	maxPrefixBytes = 48
)

// describe gives all that the templates need of a layout, but for the names.
func describe(in *pattern.Input, layout tagset.Layout) templates.BitmapSet {
	set := templates.BitmapSet{
		Source: layout.Table.Name, Tag: layout.Tag.Name, Position: layout.Position.Name, Bits: bitsName(layout),
		Array: layout.Tag.Type.Array, Unique: layout.Unique(), TagType: layout.TagType(), ListType: layout.ListType(),
	}
	if layout.Bits != nil {
		set.IDType, set.SegmentType, set.NullSegments = "bigint", layout.PositionType(), !layout.Position.NotNull
		if lengths := layout.Bits.Type.Modifiers; len(lengths) > 0 {
			set.SegmentBits = lengths[0]
		}
		return set
	}
	set.IDType, set.SegmentType = layout.PositionType(), "bigint"
	set.SegmentBits = cmp.Or(int(in.Settings.Bitmap.SegmentBits), defaultSegmentBits)
	if layout.TextTags() {
		set.MaxTagBytes = maxTagBytes
	}
	return set
}

func bitsName(layout tagset.Layout) string {
	if layout.Bits == nil {
		return ""
	}
	return layout.Bits.Name
}

// isInstalled reports whether an earlier run has made the set, and gives it that one's prefix.
func isInstalled(schema *catalog.Catalog, set *templates.BitmapSet) bool {
	origin := set.Origin()
	for _, function := range schema.Functions {
		if prefix, ok := strings.CutSuffix(function.Name.Name, "_survey"); ok && function.Name.Schema == set.Source.Schema && strings.Contains(function.Body, origin) {
			set.Prefix = prefix
			return true
		}
	}
	return false
}

func claimPrefix(in *pattern.Input, layout tagset.Layout) string {
	base := in.Settings.Naming.TableName(layout.Table.Name.Name, "by_"+layout.Tag.Name)
	return in.Claim(layout.Table, quote.Clip(base, maxPrefixBytes), templates.BitmapParts...).Name
}
