package tagset

import (
	"math"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// derivedUse reads a block that counts or lists the ids of a selection.
func (f finder) derivedUse(block *pg.SelectStmt) (Use, bool) {
	if use, ok := f.counting(block); ok {
		return use, true
	}
	return f.listing(block)
}

func (f finder) counting(block *pg.SelectStmt) (Use, bool) {
	if len(block.TargetList) != 1 || !f.isOrdinary(block) || len(block.GroupClause)+len(block.SortClause) > 0 ||
		block.HavingClause != nil || tree.Limited(block) {
		return Use{}, false
	}
	target := block.TargetList[0]
	counter := tree.Uncast(target.GetResTarget().GetVal())
	count := tree.PlainCall(counter, "count")
	if count == nil || !count.AggStar && len(count.Args) != 1 {
		return Use{}, false
	}
	var id *pg.Node
	if !count.AggStar {
		if _, constant := tree.Integer(count.Args[0]); !constant || count.AggDistinct {
			id = count.Args[0]
		}
	}
	s := f.rows(block, id)
	if !s.found() || s.after != nil || s.repeats && !count.AggDistinct || tree.ColumnName(id) == "*" {
		return Use{}, false
	}
	return Use{Layout: s.Layout, Telling: s.combined, rewrite: func(w writer) {
		w.Replace(counter, w.call("count", s.arguments(w)))
		w.Replace(tree.SelectNode(block), "SELECT "+w.Text(target))
	}}, true
}

func (f finder) listing(block *pg.SelectStmt) (Use, bool) {
	s := f.ids(block)
	if !s.found() || s.repeats || !s.combined || len(block.SortClause) > 1 {
		return Use{}, false
	}
	// The planner can apply a plain filter to just the rows of the outer query, which is faster than listing every id.
	if block != f.query.Node.GetSelectStmt() && block.Op == pg.SetOperation_SETOP_NONE && block.HavingClause == nil {
		return Use{}, false
	}
	level, order, ascending := f.Levels[block], "", true
	for i, key := range level.Order {
		by := block.SortClause[i].GetSortBy()
		if len(by.UseOp) > 0 || key.Expr != level.Outputs[0].Expr {
			return Use{}, false
		}
		order, ascending = " ORDER BY 1"+tree.Direction(by), !key.Descending
	}
	page := block.LimitCount != nil && block.LimitOffset == nil && ascending && f.isNumber(block.LimitCount)
	// A scan of the rows that hold the arrays can often stop early, at the limit.
	return Use{Layout: s.Layout, Telling: !tree.Limited(block) || !s.Tag.Type.Array, rewrite: func(w writer) {
		arguments, rest := s.arguments(w), order
		if s.after != nil {
			arguments = append(arguments, w.number("after_id", s.after, s.PositionType(), math.MaxInt64))
		}
		if page {
			arguments = append(arguments, argument("max_ids", w.Text(block.LimitCount), block.LimitCount))
		} else if block.LimitCount != nil {
			rest += " LIMIT " + w.Text(block.LimitCount)
		}
		if block.LimitOffset != nil {
			rest += " OFFSET " + w.Text(block.LimitOffset)
		}
		column := quote.Ident(level.Outputs[0].Name)
		w.Replace(tree.SelectNode(block), "SELECT "+column+" FROM "+w.call("ids", arguments)+" AS "+column+rest)
	}}, true
}

// arguments are those with which the functions select the same ids, whichever values turn out NULL or empty.
func (s selection) arguments(w writer) []fragment {
	var arguments []fragment
	if s.all.given() {
		arguments = append(arguments, w.tags("all_of", s.all))
	}
	// To the functions, a NULL any_of means that the list does not apply.
	if s.any.given() {
		arguments = append(arguments, w.tags("any_of", s.any.neverNull()))
	}
	if s.none.given() {
		arguments = append(arguments, w.tags("none_of", s.none))
	}
	if s.either {
		arguments = append(arguments, argument("either", "true"))
	}
	if s.matching != nil {
		arguments = append(arguments, w.number("matching", s.matching, "bigint", 0))
	}
	return arguments
}
