package tagset

import (
	"math"

	pg "github.com/pganalyze/pg_query_go/v5"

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
	if len(block.TargetList) != 1 || !f.isOrdinary(block) || len(block.GroupClause)+len(block.SortClause) > 0 || block.HavingClause != nil || tree.Limited(block) {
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
	return Use{Layout: s.Layout, Telling: s.combined, replace: func(name Namer) *pg.SelectStmt {
		answer := call(name("count"), s.arguments()...)
		value := edited(target.GetResTarget().GetVal(), func(node *pg.Node) *pg.Node {
			if node == counter {
				return answer
			}
			return nil
		})
		return newSelect(value, outputName(target))
	}}, true
}

func (f finder) listing(block *pg.SelectStmt) (Use, bool) {
	s := f.ids(block)
	if !s.found() || s.repeats || !s.combined || len(block.SortClause) > 1 {
		return Use{}, false
	}
	// The planner can drive a filter from the query around it, which would beat listing every id.
	if block != f.query.Node.GetSelectStmt() && block.Op == pg.SetOperation_SETOP_NONE && block.HavingClause == nil {
		return Use{}, false
	}
	ascending := true
	var order []*pg.Node
	for _, key := range block.SortClause {
		by := key.GetSortBy()
		value := selected(block, by.Node)
		first, _ := tree.Integer(by.Node)
		sameColumn := block.Larg == nil && tree.ColumnName(value) != "" && tree.ColumnName(value) == tree.ColumnName(block.TargetList[0].GetResTarget().GetVal())
		if len(by.UseOp) > 0 || first != 1 && !f.isOutput(block, value) && !sameColumn {
			return Use{}, false
		}
		ascending = by.SortbyDir != pg.SortByDir_SORTBY_DESC
		order = []*pg.Node{pg.MakeSortByNode(pg.MakeAConstIntNode(1, 0), by.SortbyDir, by.SortbyNulls, 0)}
	}
	page := block.LimitCount != nil && block.LimitOffset == nil && ascending && f.isNumber(block.LimitCount)
	// A scan of the rows that hold the arrays can often stop early, at the limit.
	return Use{Layout: s.Layout, Telling: !tree.Limited(block) || !s.Tag.Type.Array, replace: func(name Namer) *pg.SelectStmt {
		arguments := s.arguments()
		if s.after != nil {
			arguments = append(arguments, argument{"after_id", orElse(typed(s.after, s.PositionType()), math.MaxInt64)})
		}
		if page {
			arguments = append(arguments, argument{"max_ids", block.LimitCount})
		}
		column := outputName(f.firstTarget(block))
		result := newSelect(columnRef(column), "", fromCall(call(name("ids"), arguments...), column))
		result.SortClause = order
		if !page {
			result.LimitCount, result.LimitOffset, result.LimitOption = block.LimitCount, block.LimitOffset, block.LimitOption
		}
		return result
	}}, true
}

// arguments are those with which the functions select the same ids, whichever values turn out NULL or empty.
func (s selection) arguments() []argument {
	var arguments []argument
	if s.all.given() {
		arguments = append(arguments, argument{"all_of", s.array(s.all)})
	}
	if s.any.given() {
		arguments = append(arguments, argument{"any_of", s.neverNull(s.any)})
	}
	if s.none.given() {
		arguments = append(arguments, argument{"none_of", s.array(s.none)})
	}
	if s.either {
		arguments = append(arguments, flag("either"))
	}
	if s.matching != nil {
		arguments = append(arguments, argument{"matching", orElse(typed(s.matching, "bigint"), 0)})
	}
	return arguments
}
