package tagset

import (
	"cmp"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// minSegmentBits is the least length of a bitmap segment. A shorter bit string is taken to hold flags.
const minSegmentBits = 1024

// aggregation is a block that reads a table of bitmaps for some tags.
type aggregation struct {
	finder
	Layout
	block  *pg.SelectStmt
	access *access.Access
	tags   list
	// segment is the one segment that the block asks for, or nil.
	segment *pg.Node
	// operator is bit_and or bit_or; it is "" where one tag's bitmaps are read as they are.
	operator string
	// filtered is set when the block has further conditions.
	filtered bool
}

// storedUse reads a block that combines stored bitmaps, or one that only counts the bits of such a block.
func (f finder) storedUse(block *pg.SelectStmt) (Use, bool) {
	inner := block
	// A CTE's bitmaps may have other readers, unless it is this block's only one.
	from, ctes := f.subquery(block), block.WithClause.GetCtes()
	ownsCTE := len(ctes) == 1 && ctes[0].GetCommonTableExpr().Ctequery.GetSelectStmt() == from
	if from != nil && (block.FromClause[0].GetRangeVar() == nil || ownsCTE) {
		inner = from
	}
	g, ok := f.aggregation(inner)
	if !ok {
		return Use{}, false
	}
	// A query for one row does not justify bitmap functions: an index serves it, and it does not show which column is
	// the tag.
	use := Use{Layout: g.Layout, Telling: g.segment == nil || !g.tags.single()}
	use.Overcounts = g.operator == "bit_and" && inner.HavingClause == nil
	if inner == block {
		use.rewrite = g.replacement(nil)
	} else {
		use.rewrite = g.countedBy(block)
	}
	return use, inner == block || use.rewrite != nil
}

func (f finder) aggregation(block *pg.SelectStmt) (*aggregation, bool) {
	if len(block.FromClause) != 1 || f.table(block.FromClause[0]) == nil {
		return nil, false
	}
	g := &aggregation{finder: f, block: block, access: f.table(block.FromClause[0])}
	g.Table = g.access.Table
	if !slices.ContainsFunc(g.Table.Columns, isBitmap) {
		return nil, false
	}
	for _, target := range block.TargetList {
		tree.Walk(target, g.noteBits)
	}
	if len(block.GroupClause) == 1 {
		g.Position = f.column(f.Key(block.GroupClause[0]), g.access)
	}
	g.readConditions()
	if g.Bits != nil && g.Tag != nil && g.Position == nil && (g.operator == "" || len(block.GroupClause) == 0) {
		g.Position = cmp.Or(partner(g.Table, g.Tag), g.onlyOtherInteger())
	}
	return g, g.Bits != nil && g.Tag != nil && isInteger(g.Position) && !g.Table.IsUnique(g.Position.Name) &&
		!g.Table.IsUnique(g.Tag.Name)
}

func isBitmap(column *catalog.Column) bool {
	if column == nil || column.Type.Array || column.Type.Base != "varbit" && column.Type.Base != "bit" {
		return false
	}
	return len(column.Type.Modifiers) == 0 && column.Type.Base == "varbit" ||
		len(column.Type.Modifiers) > 0 && column.Type.Modifiers[0] >= minSegmentBits
}

func (g *aggregation) noteBits(node *pg.Node) bool {
	call := node.GetFuncCall()
	name := tree.BuiltIn(call.GetFuncname())
	if len(call.GetArgs()) > 0 && slices.Contains([]string{"bit_and", "bit_or", "bit_count"}, name) {
		if column := g.column(call.Args[0], g.access); isBitmap(column) {
			g.Bits = column
			if name != "bit_count" && g.operator != "bit_and" {
				g.operator = name
			}
		}
	}
	return true
}

// readConditions finds the tags and the segment. Of two filters, the tags are the list, or else the first.
func (g *aggregation) readConditions() {
	type filter struct {
		column *catalog.Column
		values list
	}
	var filters []filter
	for _, condition := range tree.Conjuncts(g.block.WhereClause) {
		if column, values := g.tagFilter(condition, g.access); column != nil {
			filters = append(filters, filter{column, values})
		} else {
			g.filtered = true
		}
	}
	if len(filters) == 2 && filters[0].values.single() &&
		(!filters[1].values.single() || !isInteger(filters[1].column)) {
		slices.Reverse(filters)
	}
	for _, next := range filters {
		switch {
		case g.Tag == nil && next.column != g.Position:
			g.Tag, g.tags = next.column, next.values
		case len(g.block.GroupClause) == 0 && g.Position == nil && next.values.single() && next.column != g.Tag:
			g.Position, g.segment = next.column, next.values.items[0]
		default:
			g.filtered = true
		}
	}
}

func (g *aggregation) onlyOtherInteger() *catalog.Column {
	others := slices.DeleteFunc(slices.Clone(g.Table.Columns), func(c *catalog.Column) bool {
		return c == g.Tag || !isInteger(c)
	})
	if len(others) != 1 {
		return nil
	}
	return others[0]
}

// arguments select what the aggregate gives, even where a tag has no row for a segment.
func (g *aggregation) arguments(w writer) []fragment {
	arguments := []fragment{w.tags("any_of", g.tags)}
	if g.operator == "bit_and" {
		arguments = []fragment{w.tags("all_of", g.tags), argument("skip_missing", "true")}
	}
	switch {
	case g.segment == nil:
		return arguments
	case g.Position.NotNull:
		return append(arguments, argument("seg", w.typed(g.segment, g.PositionType()), g.segment))
	}
	return append(arguments, w.number("seg", g.segment, g.PositionType(), math.MaxInt64))
}
