package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// countsRows reports whether a node is count(*), or another count that gives the same.
func (b *block) countsRows(node *pg.Node) bool {
	call := node.GetFuncCall()
	if tree.FunctionName(node) != "count" || call.Over != nil || call.AggOrder != nil || call.AggStar {
		return call.GetAggStar() && tree.FunctionName(node) == "count" && call.Over == nil
	}
	if len(call.Args) != 1 {
		return false
	}
	counted := b.exprOf(call.Args[0])
	it := b.itemOf(counted.Relation)
	if counted.Form != resolve.Column || it == nil {
		return counted.IsLiteral() && !call.AggDistinct
	}
	distinct := !call.AggDistinct || it.Table != nil && b.trusts(it.Table) && it.Table.IsUnique(counted.Name) &&
		b.chain && len(b.determined(it)) == len(b.items)
	return distinct && (b.notNull(counted) || rejectsNull(b.exprOf(b.where), counted))
}

// countRows turns count(column) into count(*), where an index can then answer without the table.
func countRows(b *block) {
	counts := b.ownNodes(func(node *pg.Node) bool {
		return b.countsRows(node) && len(node.GetFuncCall().Args) == 1 && b.Source(node.GetFuncCall().Args[0]) != nil
	})
	for _, first := range counts {
		column := b.exprOf(first.GetFuncCall().Args[0])
		same := filter(counts, func(node *pg.Node) bool { return b.exprOf(node.GetFuncCall().Args[0]) == column })
		a := b.accessOf(column.Relation)
		if a == nil || column.Declaration() == nil {
			continue
		}
		uses := tree.Collect(func(node *pg.Node) bool { return b.Columns[node.GetColumnRef()].Expr == column }, b.node)
		change := Change{
			Rule: "count-rows", Table: a.Table, Message: "Use count(*) instead of count(" + column.Name + ")",
			Reason: column.Name + " is never null here, so both counts are the same. " +
				"Without it, an index has all that the query needs, and the table is not read.",
			Doubtful: len(uses) > len(same) || b.breadth() == oneRow || !b.gainsIndexOnlyScan(a, column.Name),
		}
		if first.GetFuncCall().AggDistinct {
			change.Message = "Use count(*) instead of count(DISTINCT " + column.Name + ")"
			change.Reason = "No two rows have the same " + column.Name + " here, so the sort for DISTINCT is needless."
			change.Doubtful = change.Doubtful && b.breadth() < allRows
		}
		b.offer(change, func(e *editor) {
			for _, node := range same {
				sql := "count(*)"
				if only := node.GetFuncCall().AggFilter; only != nil {
					sql += " FILTER (WHERE " + e.Text(only) + ")"
				}
				e.Replace(node, sql)
			}
		})
	}
}

// countWholeRow turns count(t.*), which needs every column of the table, into count(*).
func countWholeRow(b *block) {
	for _, node := range b.ownNodes(func(node *pg.Node) bool { return tree.FunctionName(node) == "count" }) {
		call := node.GetFuncCall()
		if len(call.Args) != 1 || call.AggDistinct || call.Over != nil || call.AggFilter != nil ||
			call.AggOrder != nil {
			continue
		}
		it := b.itemOf(b.Columns[call.Args[0].GetColumnRef()].WholeRow)
		if it == nil || it.Table == nil || fillsWithNulls(b.level.From, it.Relation) {
			continue
		}
		// With joins or subqueries, the table's own pages are seldom most of the work.
		alone := len(b.items) == 1 && !b.exprOf(b.where).HasForm(resolve.Subquery)
		b.offer(Change{
			Rule: "count-whole-row", Table: it.Table, Doubtful: b.breadth() == oneRow || !alone,
			Message: "Use count(*) instead of counting whole rows of " + it.name,
			Reason:  "Both counts are the same, but only count(*) can be answered from an index, without the table.",
		}, func(e *editor) { e.Replace(node, "count(*)") })
	}
}

// gainsIndexOnlyScan reports whether one column is all that keeps an index from answering for a table.
func (b *block) gainsIndexOnlyScan(a *access.Access, counted string) bool {
	var n Need
	n.addConditions(a)
	answers := func(index *catalog.Index, columns []string) bool {
		stored := append(lists.Map(index.Keys, func(key catalog.IndexKey) string {
			return key.Column
		}), index.Include...)
		for _, c := range access.Conditions(a.Table, index.Predicate) {
			stored = append(stored, without(c.Operand.Columns, a.Needs...)...)
		}
		useful := len(a.Reads) == 1 || index.Predicate != nil || index.Keys[0].Column != counted &&
			slices.Contains(a.Reads, index.Keys[0].Column)
		return index.Method == "btree" && !index.Invalid && n.implies(index) && useful && subset(columns, stored)
	}
	anyAnswers := func(columns []string) bool {
		return slices.ContainsFunc(a.Table.Indexes, func(index *catalog.Index) bool { return answers(index, columns) })
	}
	return !anyAnswers(a.Reads) && anyAnswers(without(a.Reads, counted))
}

// countToExists is for a count that is only compared with zero, as a subquery or as all that a SELECT returns.
func countToExists(b *block) {
	change := func(counting *block) Change {
		return Change{
			Rule: "count-exists", Table: b.largest(counting.level.Relations), Doubtful: counting.findsOneRow(),
			Message: "Use EXISTS instead of comparing a count with zero",
			Reason:  "count reads every matching row. EXISTS stops at the first.",
		}
	}
	for _, node := range b.ownNodes(func(node *pg.Node) bool { return node.GetAExpr() != nil }) {
		counted, test := comparedWithZero(node)
		inner := b.blockOf(tree.Subquery(counted, pg.SubLinkType_EXPR_SUBLINK))
		switch {
		case counted == nil:
		case inner != nil && len(inner.level.Outputs) == 1 && inner.onlyCounts(inner.level.Outputs[0].Node):
			b.offer(change(inner), func(e *editor) {
				e.SetClause(inner.sel, edit.Targets, "1")
				e.Replace(node, test+" ("+e.Text(tree.SelectNode(inner.sel))+")")
			})
		case b.onlyCounts(counted) && len(b.itemsIn(b.results()...)) <= len(b.itemsIn(b.exprOf(counted))) &&
			!resolve.NewOpaque(b.results()...).HasForm(resolve.Subquery) && len(tree.ColumnRefs(b.sel.TargetList...)) ==
			len(tree.ColumnRefs(counted)):
			b.offer(change(b), func(e *editor) {
				rows := nested("SELECT 1 FROM "+e.Clause(b.sel, edit.From), where(e.whereClause()...))
				e.Replace(node, e.Expand(test+" "+rows))
				e.RemoveClauses(b.sel, edit.From, edit.Where)
			})
		}
	}
}

func (b *block) inWhere() []*condition {
	return filter(b.conditions, func(c *condition) bool { return c.on == nil })
}

// onlyCounts reports whether a SELECT returns one row, and has no aggregate but this count of all its rows.
func (b *block) onlyCounts(count *pg.Node) bool {
	l := b.level
	return b.isPlainSelect() && b.countsRows(count) && count.GetFuncCall().AggFilter == nil && len(l.Aggregates) == 1 &&
		len(l.Group)+len(l.Order)+len(l.Windows)+len(l.Distinct) == 0 && l.Having == nil && !tree.Limited(b.sel)
}

// findsOneRow reports whether unique keys leave the block at most one row.
func (b *block) findsOneRow() bool {
	return slices.ContainsFunc(b.items, func(it *item) bool {
		return b.matchesOneRow(it, nil) && len(b.determined(it)) == len(b.items)
	})
}

// comparedWithZero returns the operand of a test such as "> 0" or "< 1", and EXISTS or NOT EXISTS.
func comparedWithZero(node *pg.Node) (*pg.Node, string) {
	comparisons := tree.Comparisons(node)
	if e := node.GetAExpr(); e.GetKind() == pg.A_Expr_Kind_AEXPR_OP && tree.BuiltIn(e.Name) == "<>" {
		comparisons = []tree.Comparison{{Left: e.Lexpr, Operator: ">", Right: e.Rexpr},
			{Left: e.Rexpr, Operator: ">", Right: e.Lexpr}}
		comparisons = filter(comparisons, func(c tree.Comparison) bool { return tree.Constant(c.Right) == "0" })
	}
	for _, c := range comparisons {
		if _, isInteger := tree.Integer(c.Right); !isInteger {
			continue
		}
		switch c.Operator + tree.Constant(c.Right) {
		case ">0", ">=1":
			return c.Left, "EXISTS"
		case "=0", "<=0", "<1":
			return c.Left, "NOT EXISTS"
		}
	}
	return nil, ""
}
