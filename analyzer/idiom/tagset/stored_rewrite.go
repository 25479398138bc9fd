package tagset

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"schemagen/analyzer/tree"
)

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
		(call.AggStar || len(call.Args) == 1 && g.column(call.Args[0], g.access) == g.Tag && (!call.AggDistinct || g.Unique()))
}

func (g *aggregation) clauses() []*pg.Node {
	return slices.Concat(g.block.TargetList, g.block.SortClause, tree.Conjuncts(g.block.HavingClause))
}

// needs reports whether a function's rows can stand for the block's groups, and whether they need the
// bitmaps themselves. The node counted is a bitmap whose bits are only counted further out.
func (g *aggregation) needs(counted *pg.Node) (ok, bitmaps bool) {
	ok = g.isOrdinary(g.block) && g.block.WithClause == nil && !g.filtered && !slices.Contains([]string{"count", "bit_count", g.operator}, g.Position.Name)
	if g.operator == "" {
		ok = ok && g.tags.single() && g.Unique() && g.segment == nil && len(g.block.GroupClause) == 0 && g.block.HavingClause == nil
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
				ok = ok && len(ref.Fields) <= 2 && (g.column(node, g.access) == g.Position || clause.GetSortBy().GetNode() == node && g.isAlias(node))
			case call != nil && call.Over == nil && g.operator != "":
				// Any other aggregate would see one row where it saw a group.
				ok = ok && tree.PlainCall(node, "array_length", "bit_count", "bit_length", "cardinality", "get_bit", "length", "replace", "substring") != nil
			}
			ok = ok && node.GetGroupingFunc() == nil
			return true
		})
	}
	return ok && (g.operator != "" || !bitmaps), bitmaps
}

func (g *aggregation) isAlias(node *pg.Node) bool {
	return len(node.GetColumnRef().Fields) == 1 &&
		slices.ContainsFunc(g.block.TargetList, func(target *pg.Node) bool { return outputName(target) == tree.ColumnName(node) })
}

// replacement reads the block's groups from a function. Its columns are named after the calls
// that they stand for, so that the block's own columns keep their names.
func (g *aggregation) replacement(counted *pg.Node) func(Namer) *pg.SelectStmt {
	ok, bitmaps := g.needs(counted)
	if !ok || bitmaps && counted != nil || g.segment != nil && counted != nil {
		return nil
	}
	relation := g.block.FromClause[0].GetRangeVar()
	alias := cmp.Or(relation.GetAlias().GetAliasname(), relation.Relname)
	job, columns := "counts", []string{g.Position.Name, "bit_count", "count"}
	if g.segment != nil {
		job, columns, bitmaps = "segment", []string{g.operator}, true
	} else if bitmaps {
		job, columns[1] = "segments", g.operator
	}
	swap := func(node *pg.Node) *pg.Node {
		switch {
		case node.GetSubLink() != nil:
			return node
		case g.isRowCount(node):
			return columnRef(alias, "count")
		case g.isResult(countedBits(node)) && bitmaps:
			return pg.MakeFuncCallNode(stringNodes([]string{"bit_count"}), []*pg.Node{columnRef(alias, g.operator)}, 0)
		case g.isResult(countedBits(node)), node == counted:
			return columnRef(alias, "bit_count")
		case g.isResult(node):
			return columnRef(alias, g.operator)
		}
		return nil
	}
	return func(name Namer) *pg.SelectStmt {
		result := proto.Clone(g.block).(*pg.SelectStmt)
		result.FromClause = []*pg.Node{fromCall(call(name(job), g.arguments()...), alias, columns...)}
		result.WhereClause, result.GroupClause, result.HavingClause = edited(g.block.HavingClause, swap), nil, nil
		for i, target := range g.block.TargetList {
			result.TargetList[i] = edited(target, swap)
			if target.GetResTarget().Val == counted {
				result.TargetList[i].GetResTarget().Name = outputName(target)
			}
		}
		for i, key := range g.block.SortClause {
			result.SortClause[i] = edited(key, swap)
		}
		return result
	}
}

// countedBy rewrites a block that only counts the bits of the aggregation's bitmaps, so that
// workers count them and no bitmap travels.
func (g *aggregation) countedBy(outer *pg.SelectStmt) func(Namer) *pg.SelectStmt {
	at := slices.IndexFunc(g.block.TargetList, func(target *pg.Node) bool { return g.isResult(target.GetResTarget().GetVal()) })
	if at < 0 || len(g.block.DistinctClause)+len(g.block.SortClause) > 0 {
		return nil
	}
	column := outputName(g.block.TargetList[at])
	inner := g.replacement(g.block.TargetList[at].GetResTarget().GetVal())
	isCount := func(node *pg.Node) bool { return tree.ColumnName(countedBits(node)) == column }
	ok := inner != nil
	tree.Walk(tree.SelectNode(outer), func(node *pg.Node) bool {
		name := tree.ColumnName(node)
		known := name == "" || name != column && slices.ContainsFunc(slices.Concat(g.block.TargetList, outer.TargetList),
			func(target *pg.Node) bool { return name != "*" && outputName(target) == name })
		ok = ok && known && node.GetSubLink() == nil
		return node.GetSelectStmt() != g.block && !isCount(node)
	})
	if !ok {
		return nil
	}
	return func(name Namer) *pg.SelectStmt {
		result := edited(tree.SelectNode(outer), func(node *pg.Node) *pg.Node {
			if node.GetSelectStmt() == g.block {
				return tree.SelectNode(inner(name))
			}
			if isCount(node) {
				return countedBits(node)
			}
			return nil
		}).GetSelectStmt()
		for i, target := range outer.TargetList {
			if isCount(tree.Uncast(target.GetResTarget().GetVal())) {
				result.TargetList[i].GetResTarget().Name = outputName(target)
			}
		}
		return result
	}
}
