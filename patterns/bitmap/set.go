package bitmap

import (
	"cmp"
	"slices"
	"strings"

	"schemagen/analyzer/schema"
	"schemagen/analyzer/tagset"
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

// namer finds the prefix of a set that is installed, or chooses a free one.
type namer struct {
	in     *pattern.Input
	chosen []schema.Name
}

func (n *namer) installed(set *templates.BitmapSet) bool {
	origin := set.Origin()
	for _, function := range n.in.Catalog.Functions {
		if prefix, ok := strings.CutSuffix(function.Name.Name, "_survey"); ok && function.Name.Schema == set.Source.Schema && strings.Contains(function.Body, origin) {
			set.Prefix = prefix
			return true
		}
	}
	return false
}

func (n *namer) choose(set *templates.BitmapSet) {
	base := n.in.Settings.Naming.TableName(set.Source.Name, "by_"+set.Tag)
	base = strings.ToValidUTF8(base[:min(len(base), maxPrefixBytes)], "")
	set.Prefix = templates.FreeName(func(prefix string) bool { return n.taken(set.Source, prefix) }, base)
	n.chosen = append(n.chosen, schema.Name{Schema: set.Source.Schema, Name: set.Prefix})
}

// taken reports whether any function or trigger starts with the prefix, or a table has one of its names.
func (n *namer) taken(source schema.Name, prefix string) bool {
	catalog, set := n.in.Catalog, templates.BitmapSet{Source: source, Prefix: prefix}
	return slices.Contains(n.chosen, schema.Name{Schema: source.Schema, Name: prefix}) ||
		catalog.NameTaken(set.Name("bitmaps")) || catalog.NameTaken(set.Name("pending")) ||
		slices.ContainsFunc(catalog.Functions, func(f *schema.Function) bool {
			return f.Name.Schema == source.Schema && strings.HasPrefix(f.Name.Name, prefix+"_")
		}) ||
		slices.ContainsFunc(catalog.Table(source).Triggers, func(t *schema.Trigger) bool { return strings.HasPrefix(t.Name, prefix+"_") })
}
