package tagset

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
)

// scalarFunctions are those that queries apply to bitmaps, and that are known not to be aggregates.
var scalarFunctions = strings.Fields("array_length bit_count bit_length cardinality get_bit length replace substring")

// countedBits returns x of bit_count(x), or of the bit_count(x, 1) that some vendors have.
func countedBits(node *pg.Node) *pg.Node {
	call := tree.PlainCall(node, "bit_count")
	if len(call.GetArgs()) == 2 {
		if bit, _ := tree.Integer(call.Args[1]); bit == 1 {
			return call.Args[0]
		}
	}
	if len(call.GetArgs()) == 1 {
		return call.Args[0]
	}
	return nil
}

// isResult reports whether a node is the block's bitmap for one segment.
func (g *aggregation) isResult(node *pg.Node) bool {
	if g.operator == "" {
		return g.column(node, g.access) == g.Bits
	}
	call := tree.PlainCall(node, g.operator)
	return len(call.GetArgs()) == 1 && g.column(call.Args[0], g.access) == g.Bits
}

// isRowCount reports whether a node counts the segment's rows.
func (g *aggregation) isRowCount(node *pg.Node) bool {
	call := tree.PlainCall(node, "count")
	return call != nil && g.operator != "" && g.segment == nil &&
		(call.AggStar ||
			len(call.Args) == 1 && g.column(call.Args[0], g.access) == g.Tag && (!call.AggDistinct || g.Unique()))
}

func (g *aggregation) clauses() []*pg.Node {
	return slices.Concat(g.block.TargetList, g.block.SortClause, tree.Conjuncts(g.block.HavingClause))
}

// needs reports whether the rows of a function can replace the block's groups, and whether those rows must hold the
// bitmaps. counted is a bitmap of which an outer query only counts the bits, or nil.
func (g *aggregation) needs(counted *pg.Node) (ok, bitmaps bool) {
	ok = g.isOrdinary(g.block) && g.block.WithClause == nil && !g.filtered &&
		!slices.Contains([]string{"count", "bit_count", g.operator}, g.Position.Name)
	if g.operator == "" {
		ok = ok && g.tags.single() && g.Unique() && g.segment == nil && len(g.block.GroupClause) == 0 &&
			g.block.HavingClause == nil
	} else {
		ok = ok && (g.segment != nil || len(g.block.GroupClause) == 1)
	}
	for _, clause := range g.clauses() {
		tree.Walk(clause, func(node *pg.Node) bool {
			switch ref, call := node.GetColumnRef(), node.GetFuncCall(); {
			case g.isResult(countedBits(node)), g.isRowCount(node), node == counted:
				return false
			case g.isResult(node):
				bitmaps = true
				return false
			case node.GetSubLink() != nil:
				ok = ok && g.isFixed(node)
				return false
			case ref != nil:
				ok = ok && len(ref.Fields) <= 2 && (g.column(node, g.access) == g.Position || g.Columns[ref].IsOutput)
			case call != nil && call.Over == nil && g.operator != "":
				// Any other aggregate would see one row where it saw a group.
				ok = ok && tree.PlainCall(node, scalarFunctions...) != nil
			}
			ok = ok && node.GetGroupingFunc() == nil
			return true
		})
	}
	return ok && (g.operator != "" || !bitmaps), bitmaps
}

// replacement returns the rewrite that reads the block's groups from a function, or nil.
func (g *aggregation) replacement(counted *pg.Node) func(writer) {
	ok, bitmaps := g.needs(counted)
	if !ok || bitmaps && counted != nil || g.segment != nil && counted != nil {
		return nil
	}
	alias := tree.ItemName(g.block.FromClause[0])
	job, columns := "counts", []string{g.Position.Name, "bit_count", "count"}
	if g.segment != nil {
		job, columns, bitmaps = "segment", []string{g.operator}, true
	} else if bitmaps {
		job, columns[1] = "segments", g.operator
	}
	replacementOf := func(node *pg.Node) string {
		switch {
		case g.isRowCount(node):
			return quote.Qualified(alias, "count")
		case g.isResult(countedBits(node)) && bitmaps:
			return "bit_count(" + quote.Qualified(alias, g.operator) + ")"
		case g.isResult(countedBits(node)), node == counted:
			return quote.Qualified(alias, "bit_count")
		case g.isResult(node):
			return quote.Qualified(alias, g.operator)
		}
		return ""
	}
	return func(w writer) {
		w.Replace(g.block.FromClause[0],
			w.call(job, g.arguments(w))+" AS "+quote.Ident(alias)+"("+quote.Idents(columns)+")")
		w.SetClause(g.block, edit.Where, w.Clause(g.block, edit.Having))
		w.RemoveClauses(g.block, edit.GroupBy, edit.Having)
		tree.Walk(pg.MakeListNode(g.clauses()), func(node *pg.Node) bool {
			sql := replacementOf(node)
			if sql != "" {
				w.Replace(node, sql)
			}
			return sql == "" && node.GetSubLink() == nil
		})
	}
}

// countedBy rewrites a block that only counts the bits of the aggregation's bitmaps. Parallel
// workers then count them, and do not have to send the bitmaps to their leader.
func (g *aggregation) countedBy(outer *pg.SelectStmt) func(writer) {
	outputs := g.Levels[g.block].Outputs
	at := slices.IndexFunc(outputs, func(output resolve.Field) bool { return g.isResult(output.Node) })
	if at < 0 || len(g.block.DistinctClause)+len(g.block.SortClause) > 0 {
		return nil
	}
	bitmap := outputs[at].Node
	inner := g.replacement(bitmap)
	var counts []*pg.Node
	ok := inner != nil
	tree.Walk(tree.SelectNode(outer), func(node *pg.Node) bool {
		if g.Behind(countedBits(node)) == bitmap {
			counts = append(counts, node)
			return false
		}
		ref := g.Columns[node.GetColumnRef()]
		isOther := ref.IsOutput || ref.IsFrom(outer.FromClause[0]) && g.Behind(node) != bitmap
		ok = ok && (node.GetColumnRef() == nil || isOther) && node.GetSubLink() == nil
		return node.GetSelectStmt() != g.block
	})
	if !ok {
		return nil
	}
	return func(w writer) {
		inner(w)
		for _, count := range counts {
			w.Replace(count, w.Text(countedBits(count)))
		}
	}
}
