package doblock

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// rows is the result of a query over the server's catalog or over constants.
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

func (r rows) scalar() value {
	switch {
	case !r.certain || len(r.rows) > 1:
		return unknown
	case len(r.rows) == 0:
		return null
	}
	return r.firstColumn()[0]
}

func (r rows) firstColumn() []value {
	return tree.Map(r.rows, func(row record) value {
		if len(row) == 0 {
			return unknown
		}
		return row[0].value
	})
}

// row gives a column's value, and whether it has that column.
type row func(column string) (value, bool)

// frame is one row of each FROM item so far, innermost first.
type frame struct {
	outer *frame
	alias string
	get   row
	// whole is the row itself, where its columns are listed.
	whole record
	// group is set while aggregates are evaluated.
	group *selection
}

// selection is the combinations of rows that a FROM clause and its conditions give.
type selection struct {
	frames  []*frame
	certain bool
}

func anyColumn(string) (value, bool) { return unknown, false }

func (s *script) query(query *pg.SelectStmt, outer *frame) rows {
	switch {
	case query == nil:
		return rows{}
	case query.Op == pg.SetOperation_SETOP_UNION:
		left, right := s.query(query.Larg, outer), s.query(query.Rarg, outer)
		for _, r := range right.rows {
			for i, target := range query.Larg.TargetList[:min(len(r), len(query.Larg.TargetList))] {
				r[i].name = tree.TargetName(target.GetResTarget())
			}
		}
		return s.limit(query, rows{append(left.rows, right.rows...), left.certain && right.certain}, !query.All)
	case query.Larg != nil:
		return rows{}
	case len(query.ValuesLists) > 0:
		return rows{tree.Map(query.ValuesLists, func(list *pg.Node) record {
			return numbered(s.evalAll(list.GetList().GetItems(), outer))
		}), true}
	}
	selected := selection{[]*frame{outer}, true}
	if query.WithClause != nil || len(query.GroupClause) > 0 || query.HavingClause != nil {
		selected = selection{}
	}
	for _, item := range query.FromClause {
		selected = s.from(item, selected, tree.Conjuncts(query.WhereClause))
	}
	selected = s.filter(selected, query.WhereClause)
	if hasAggregate(query.TargetList) && len(query.GroupClause) == 0 && query.HavingClause == nil {
		group := selected
		selected = selection{[]*frame{{outer: outer, get: anyColumn, group: &group}}, true}
	}
	result := rows{certain: selected.certain}
	for _, f := range selected.frames {
		projected := s.project(query.TargetList, f)
		result.rows, result.certain = append(result.rows, projected.rows...), result.certain && projected.certain
	}
	if !selected.certain {
		s.perhapsEval(tree.Map(query.TargetList, func(n *pg.Node) *pg.Node { return n.GetResTarget().Val }), outer)
	}
	return s.limit(query, result, len(query.DistinctClause) > 0)
}

func numbered(values []value) record {
	r := make(record, len(values))
	for i, v := range values {
		r[i] = namedValue{"column" + strconv.Itoa(i+1), v}
	}
	return r
}

func hasAggregate(targets []*pg.Node) (found bool) {
	for _, target := range targets {
		tree.Walk(target, func(node *pg.Node) bool {
			call := node.GetFuncCall()
			found = found || call != nil && slices.Contains(aggregates, catalog.DottedName(call.Funcname).Name)
			return node.GetSubLink() == nil
		})
	}
	return found
}

func (s *script) project(targets []*pg.Node, in *frame) rows {
	if len(targets) == 1 {
		if values, isSet := s.expand(targets[0].GetResTarget().Val.GetFuncCall(), in); isSet {
			name := tree.TargetName(targets[0].GetResTarget())
			return rows{tree.Map(values.items, func(v value) record { return record{{name, v}} }), values.known() && values.isArray}
		}
	}
	projected := record{}
	for _, node := range targets {
		target := node.GetResTarget()
		ref := target.Val.GetColumnRef()
		if isStar := ref != nil && catalog.DottedName(ref.Fields).Name == ""; isStar && in != nil && in.outer == nil && in.whole != nil {
			projected = append(projected, in.whole...)
		} else {
			projected = append(projected, namedValue{tree.TargetName(target), s.eval(target.Val, in)})
		}
	}
	return rows{[]record{projected}, true}
}

// expand evaluates a call that returns a set, as an array.
func (s *script) expand(call *pg.FuncCall, in *frame) (values value, isSet bool) {
	switch name := catalog.DottedName(call.GetFuncname()).Name; {
	case name == "unnest" && len(call.Args) == 1:
		return s.eval(call.Args[0], in), true
	case name != "generate_series" || len(call.Args) < 2:
		return unknown, name == "unnest"
	}
	bounds := append(s.evalAll(call.Args, in), number(1))
	from, fromOK := bounds[0].integer()
	to, toOK := bounds[1].integer()
	by, byOK := bounds[2].integer()
	if !fromOK || !toOK || !byOK || by == 0 || (to-from)/by > maxSteps/10 {
		return unknown, true
	}
	var series []value
	for n := from; by > 0 && n <= to || by < 0 && n >= to; n += by {
		s.step()
		series = append(series, number(n))
	}
	return array(series), true
}

// limit applies DISTINCT and LIMIT. Rows keep the catalog's order, so a limit that cuts leaves them unknown.
func (s *script) limit(query *pg.SelectStmt, result rows, distinct bool) rows {
	if distinct {
		seen := map[string]bool{}
		result.rows = slices.DeleteFunc(result.rows, func(r record) bool {
			key := strings.Join(tree.Map(r, func(v namedValue) string { return v.text }), "\x00")
			defer func() { seen[key] = true }()
			return seen[key]
		})
	}
	if query.LimitOffset != nil {
		return rows{}
	}
	if query.LimitCount != nil {
		n, _ := s.eval(query.LimitCount, nil).integer()
		if n < len(result.rows) {
			return rows{rows: result.rows[:max(n, 0)]}
		}
	}
	return result
}

func (s *script) filter(selected selection, condition *pg.Node) selection {
	if condition == nil {
		return selected
	}
	kept := selection{certain: selected.certain}
	for _, f := range selected.frames {
		holds := s.eval(condition, f)
		if kept.certain = kept.certain && holds.known(); holds.isTrue() {
			kept.frames = append(kept.frames, f)
		}
	}
	return kept
}

// from extends each combination with the rows of one more item. The conditions only narrow the search.
func (s *script) from(item *pg.Node, before selection, conditions []*pg.Node) selection {
	if join := item.GetJoinExpr(); join != nil {
		return s.joinRows(join, before, conditions)
	}
	after := selection{certain: before.certain}
	for _, outer := range before.frames {
		found := s.itemRows(item, outer, conditions)
		after.frames, after.certain = append(after.frames, found.frames...), after.certain && found.certain
	}
	return after
}

func (s *script) joinRows(join *pg.JoinExpr, before selection, conditions []*pg.Node) selection {
	outerJoin := join.Jointype == pg.JoinType_JOIN_LEFT
	if join.Jointype != pg.JoinType_JOIN_INNER && !outerJoin || join.IsNatural || len(join.UsingClause) > 0 || outerJoin && join.Rarg.GetRangeVar() == nil {
		return selection{}
	}
	left := s.from(join.Larg, before, conditions)
	if outerJoin {
		conditions = nil
	}
	joined := selection{certain: left.certain}
	for _, f := range left.frames {
		matched := s.filter(s.from(join.Rarg, selection{[]*frame{f}, true}, append(tree.Conjuncts(join.Quals), conditions...)), join.Quals)
		if relation := join.Rarg.GetRangeVar(); outerJoin && matched.certain && len(matched.frames) == 0 {
			matched.frames = []*frame{{outer: f, alias: aliasOf(relation), get: func(string) (value, bool) { return null, false }}}
		}
		joined.frames, joined.certain = append(joined.frames, matched.frames...), joined.certain && matched.certain
	}
	return joined
}

func aliasOf(relation *pg.RangeVar) string {
	return cmp.Or(relation.Alias.GetAliasname(), relation.Relname)
}

func (s *script) itemRows(item *pg.Node, outer *frame, conditions []*pg.Node) selection {
	var found rows
	var alias *pg.Alias
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		return s.systemRows(n.RangeVar, outer, conditions)
	case *pg.Node_RangeSubselect:
		found, alias = s.query(n.RangeSubselect.Subquery.GetSelectStmt(), outer), n.RangeSubselect.Alias
	case *pg.Node_RangeFunction:
		call := n.RangeFunction.Functions[0].GetList().GetItems()[0]
		alias = cmp.Or(n.RangeFunction.Alias, &pg.Alias{Aliasname: tree.OutputName(call)})
		found = s.project([]*pg.Node{pg.MakeResTargetNodeWithNameAndVal(alias.Aliasname, call, 0)}, outer)
		found.certain = found.certain && !slices.ContainsFunc(found.firstColumn(), func(v value) bool { return v.text == hole })
		if !found.certain {
			found.rows = nil
		}
	}
	return selection{tree.Map(found.rows, func(r record) *frame {
		s.step()
		for i, name := range alias.GetColnames()[:min(len(r), len(alias.GetColnames()))] {
			r[i].name = tree.Word(name)
		}
		return &frame{outer: outer, alias: alias.GetAliasname(), get: r.get, whole: r}
	}), found.certain}
}
