package doblock

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// rows is the result of a query over the system catalogs or over constants. The zero rows are an unknown result.
type rows struct {
	// rows are sure to be in the result, and certain says that no others are.
	rows    []record
	certain bool
}

func (r rows) exists() value {
	if len(r.rows) == 0 && !r.certain {
		return unknown
	}
	return truth(len(r.rows) > 0)
}

// onlyRow returns the row that INTO takes: an empty one if there is none, and nil if it is not known.
func (r rows) onlyRow() record {
	if !r.certain || len(r.rows) > 1 {
		return nil
	}
	return append(r.rows, record{})[0]
}

func (r rows) scalar() value {
	if row := r.onlyRow(); row != nil {
		return row.first()
	}
	return unknown
}

// frame holds one row of each FROM item so far, innermost first.
type frame struct {
	outer *frame
	alias string
	row   record
	// group is set instead of row while aggregates are evaluated.
	group *selection
}

// selection is the combinations of rows that a FROM clause and its conditions give.
type selection struct {
	frames  []*frame
	certain bool
}

// query evaluates a SELECT with inner joins, WHERE, LIMIT and a few aggregates. Any other gives an unknown result.
func (s *script) query(query *pg.SelectStmt, outer *frame) rows {
	if query == nil || query.Larg != nil {
		return rows{}
	}
	if len(query.ValuesLists) > 0 {
		return rows{lists.Map(query.ValuesLists, func(list *pg.Node) (row record) {
			for i, v := range s.evalAll(list.GetList().GetItems(), outer) {
				row = append(row, field{"column" + strconv.Itoa(i+1), v})
			}
			return row
		}), true}
	}
	var selected selection
	if query.WithClause == nil && query.GroupClause == nil && query.HavingClause == nil && query.LimitOffset == nil {
		selected = s.join(selection{[]*frame{outer}, true}, query.FromClause, tree.Conjuncts(query.WhereClause))
		if group := selected; slices.ContainsFunc(query.TargetList, hasAggregate) {
			selected = selection{[]*frame{{outer: outer, group: &group}}, true}
		}
	}
	result := rows{certain: selected.certain}
	for _, f := range selected.frames {
		projected := s.project(query.TargetList, f)
		result = rows{append(result.rows, projected.rows...), result.certain && projected.certain}
	}
	if !selected.certain {
		// The select list may call functions for the rows that are not known.
		defer set(&s.uncertain, true)()
		s.project(query.TargetList, outer)
	}
	if len(query.DistinctClause) > 0 {
		result.rows = distinct(result.rows)
	}
	// ORDER BY is not evaluated, so it is not known which rows a LIMIT keeps.
	if limit, _ := s.eval(query.LimitCount, nil).integer(); query.LimitCount != nil && limit < len(result.rows) {
		return rows{rows: result.rows[:max(limit, 0)]}
	}
	return result
}

func distinct(all []record) []record {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(row record) bool {
		key := fmt.Sprint(row)
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func hasAggregate(target *pg.Node) (found bool) {
	tree.Walk(target, func(node *pg.Node) bool {
		found = found || slices.Contains(aggregates, tree.FunctionName(node))
		return node.GetSubLink() == nil
	})
	return found
}

// project evaluates a select list for one combination of rows.
func (s *script) project(targets []*pg.Node, in *frame) rows {
	row := record{}
	for _, node := range targets {
		switch target := node.GetResTarget(); {
		case len(targets) == 1 && tree.PlainCall(target.Val, "unnest", "generate_series") != nil:
			values, name := s.expand(target.Val.GetFuncCall(), in), tree.TargetName(target)
			asRow := func(v value) record { return record{{name, v}} }
			return rows{lists.Map(values.items, asRow), values.known() && values.isArray}
		case tree.IsStar(target.Val) && in != nil && in.outer == nil:
			row = append(row, in.row...)
		default:
			row = append(row, field{tree.TargetName(target), s.eval(target.Val, in)})
		}
	}
	return rows{[]record{row}, true}
}

// expand evaluates unnest or generate_series, as an array.
func (s *script) expand(call *pg.FuncCall, in *frame) value {
	arguments := s.evalAll(call.Args, in)
	if len(arguments) == 1 {
		return arguments[0]
	}
	arguments = append(arguments, number(1), unknown, unknown)
	from, fromOK := arguments[0].integer()
	to, toOK := arguments[1].integer()
	by, byOK := arguments[2].integer()
	if !fromOK || !toOK || !byOK || by == 0 || (to-from)/by > maxSteps/10 {
		return unknown
	}
	var series []value
	for n := from; by > 0 && n <= to || by < 0 && n >= to; n += by {
		s.step()
		series = append(series, number(n))
	}
	return array(series)
}

// join extends each combination with the rows of the FROM items, and keeps those that meet the conditions.
func (s *script) join(before selection, items, conditions []*pg.Node) selection {
	for _, item := range items {
		if join := item.GetJoinExpr(); join != nil {
			if join.Jointype != pg.JoinType_JOIN_INNER || join.IsNatural || len(join.UsingClause) > 0 {
				return selection{}
			}
			flat := slices.Concat([]*pg.Node{join.Larg, join.Rarg}, lists.Without(items, item))
			return s.join(before, flat, slices.Concat(tree.Conjuncts(join.Quals), conditions))
		}
		after := selection{certain: before.certain}
		for _, outer := range before.frames {
			found, alias := s.itemRows(item, outer, conditions)
			after.certain = after.certain && found.certain
			for _, row := range found.rows {
				s.step()
				for i, name := range alias.GetColnames()[:min(len(row), len(alias.GetColnames()))] {
					row[i].name = tree.Word(name)
				}
				after.frames = append(after.frames, &frame{outer: outer, alias: alias.GetAliasname(), row: row})
			}
		}
		before, items = after, items[1:]
	}
	kept := selection{certain: before.certain}
	for _, f := range before.frames {
		holds := allOf(s.evalAll(conditions, f)...)
		if kept.certain = kept.certain && holds.known(); holds.isTrue() {
			kept.frames = append(kept.frames, f)
		}
	}
	return kept
}

// itemRows returns the rows of one FROM item, and its alias. The conditions only serve to narrow the search.
func (s *script) itemRows(item *pg.Node, outer *frame, conditions []*pg.Node) (rows, *pg.Alias) {
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		alias := cmp.Or(n.RangeVar.Alias, &pg.Alias{Aliasname: n.RangeVar.Relname})
		return s.systemRows(catalog.RelationName(n.RangeVar), alias.Aliasname, outer, conditions), alias
	case *pg.Node_RangeSubselect:
		return s.query(n.RangeSubselect.Subquery.GetSelectStmt(), outer), n.RangeSubselect.Alias
	case *pg.Node_RangeFunction:
		call := n.RangeFunction.Functions[0].GetList().GetItems()[0]
		alias := cmp.Or(n.RangeFunction.Alias, &pg.Alias{Aliasname: tree.OutputName(call)})
		found := s.project([]*pg.Node{pg.MakeResTargetNodeWithNameAndVal(alias.Aliasname, call, 0)}, outer)
		// A function with an unknown result may return any number of rows.
		if found.certain &&
			!slices.ContainsFunc(found.rows, func(row record) bool { return row.first().text == hole }) {
			return found, alias
		}
	}
	return rows{}, nil
}
