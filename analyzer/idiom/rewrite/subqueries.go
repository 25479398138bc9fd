package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/size"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// membership is "values IN (subquery)", or one arm of that subquery's UNION.
type membership struct {
	values []*pg.Node
	inner  *block
}

// memberships reads a test against a subquery, if each arm of that can be searched for the values instead.
func (b *block) memberships(node, tested *pg.Node, sub *pg.SelectStmt) []membership {
	inWhere := slices.ContainsFunc(b.conditions, func(c *condition) bool { return holds(c.node, node) })
	// In the select list of a grouped query, a subquery may not use every expression that the list may.
	if sub == nil || !inWhere && b.level.ReadsAllRows() || !b.repeats(node) ||
		!b.exprOf(tested).HasForm(resolve.Column) {
		return nil
	}
	var found []membership
	for _, arm := range unionArms(sub) {
		m := membership{tree.Elements(tested), b.blockOf(arm)}
		if m.inner == nil || m.inner.level.Open() || len(m.inner.level.Outputs) != len(m.values) {
			return nil
		}
		for i, value := range m.values {
			x := b.exprOf(value)
			if x.Varies() || x.HasForm(resolve.Subquery) || !sameEquality(x, m.inner.level.Outputs[i].Expr) {
				return nil
			}
		}
		if !m.inner.isSearchable() && len(m.inner.level.OuterColumns) > 0 {
			return nil
		}
		found = append(found, m)
	}
	return found
}

func holds(root, wanted *pg.Node) bool {
	return tree.Contains(root, func(node *pg.Node) bool { return node == wanted })
}

func unionArms(sel *pg.SelectStmt) []*pg.SelectStmt {
	if sel.Op != pg.SetOperation_SETOP_UNION || tree.Limited(sel) || sel.WithClause != nil {
		return []*pg.SelectStmt{sel}
	}
	return append(unionArms(sel.Larg), unionArms(sel.Rarg)...)
}

// isSearchable reports whether a condition on the outputs of a SELECT can join its WHERE clause.
func (b *block) isSearchable() bool {
	l := b.level
	return b.isPlainSelect() && len(b.from) > 0 && b.sel.WithClause == nil && !tree.Limited(b.sel) &&
		len(l.Windows) == 0 &&
		(len(l.Group) > 0 || !l.Groups()) && !b.hasDistinctOn() &&
		lists.All(l.Outputs, func(output resolve.Field) bool { return !output.Varies() })
}

func (b *block) hasDistinctOn() bool {
	return len(b.sel.DistinctClause) > 0 && b.sel.DistinctClause[0].GetNode() != nil
}

// removesDuplicates reports whether a SELECT has a DISTINCT or a GROUP BY.
func (b *block) removesDuplicates() bool { return len(b.level.Distinct)+len(b.level.Group) > 0 }

// isHiddenIn reports whether a subquery has a FROM item with the name of one that the nodes refer to.
func (s *statement) isHiddenIn(inner *block, nodes ...*pg.Node) bool {
	return slices.ContainsFunc(tree.ColumnRefs(nodes...), func(node *pg.Node) bool {
		ref, known := s.Columns[node.GetColumnRef()]
		if name := tree.RefName(node); !known {
			// A function's variable could be taken for a column.
			return len(name) == 1 || inner.hasItemNamed(name[0])
		}
		return inner.hasItemNamed(ref.Qualifier)
	})
}

func (b *block) hasItemNamed(name string) bool {
	return !b.chain || slices.ContainsFunc(b.items, func(it *item) bool { return it.name == name })
}

// exists writes the test for a row of the subquery whose outputs pass some conditions.
func (e *editor) exists(m membership, conditions func(outputs []string) []string) string {
	inner, sub := m.inner, m.inner.sel
	within := &editor{Editor: e.Editor, b: inner}
	defer func() { e.refused = e.refused || within.refused }()
	if inner.isSearchable() && !e.b.isHiddenIn(inner, m.values...) {
		tests := append(within.whereClause(), conditions(lists.Map(inner.outputExprs(), within.value))...)
		clauses := []string{"SELECT 1 FROM " + e.Clause(sub, edit.From), where(tests...)}
		if sub.HavingClause != nil {
			clauses = append(clauses, "GROUP BY "+list(lists.Map(inner.level.Group, within.value)),
				"HAVING "+e.Text(sub.HavingClause))
		}
		return "EXISTS " + nested(clauses...)
	}
	if len(inner.level.OuterColumns) > 0 {
		return e.refuse()
	}
	if inner.isSearchable() && sub.HavingClause == nil {
		e.RemoveClauses(sub, edit.Distinct, edit.GroupBy, edit.OrderBy)
	}
	name := e.NewName("found")
	var columns, outputs []string
	for range m.values {
		columns = append(columns, e.NewName("value"))
		outputs = append(outputs, quote.Qualified(name, columns[len(columns)-1]))
	}
	return "EXISTS " + nested("SELECT 1 FROM ("+e.Text(tree.SelectNode(sub))+") AS "+name+" ("+list(columns)+")",
		where(conditions(outputs)...))
}

// matching writes the test for a row of the subquery that equals the values.
func (e *editor) matching(m membership) string {
	return e.exists(m, func(outputs []string) (tests []string) {
		for i, value := range m.values {
			tests = append(tests, outputs[i]+" = "+e.qualified(value))
		}
		return tests
	})
}

// lookups returns the indexes that a search for the values needs.
func (m membership) lookups() []Need {
	// No index reaches into a materialized CTE, or a subquery with a LIMIT.
	reached, _ := m.inner.sources(m.inner.level.Outputs[0].Bare())
	if n, ok := m.inner.need(m.inner.outputExprs()); ok && reached != nil && m.inner.isSearchable() {
		return []Need{n}
	}
	return nil
}

// notIn turns NOT IN into NOT EXISTS. Where a null can occur on either side, further tests keep its effect.
func notIn(b *block) {
	for _, node := range b.ownNodes(func(node *pg.Node) bool { _, sub := notInSubquery(node); return sub != nil }) {
		tested, sub := notInSubquery(node)
		arms := b.memberships(node, tested, sub)
		if len(arms) == 0 {
			continue
		}
		hasValue := lists.All(arms[0].values, func(value *pg.Node) bool {
			x := b.exprOf(value).Bare()
			return b.notNull(x) || holds(b.where, node) && rejectsNull(b.exprOf(b.where), x)
		})
		// A search for a null runs the subquery again, which must then give the same rows.
		exact := func(m membership) bool {
			return hasValue && m.listsNoNull() || b.decides(node) && len(m.values) == 1 && m.inner.isSearchable()
		}
		if !lists.All(arms, exact) {
			continue
		}
		change := Change{
			Rule: "not-in", Table: b.largest(b.Levels[sub].Relations), Doubtful: true,
			Message: "Use NOT EXISTS instead of NOT IN",
			Reason: "NOT IN reads its whole subquery, and once that outgrows work_mem it goes through " +
				"all of it again for each row. NOT EXISTS can run as an anti-join or as index lookups.",
		}
		for _, m := range arms {
			// A hash of the list is quick while the list is short, unless the query tests far fewer rows still.
			listed := m.inner.breadthOfLevel(m.inner.level)
			change.Doubtful = change.Doubtful && listed < allRows && (listed < someRows ||
				listed <= b.breadth() && (change.Table == nil || b.Sizes.Of(change.Table).Class < size.Large))
			// Under OR there is no anti-join, and without an index each search would read the table.
			if !b.isCondition(node) || !m.listsNoNull() {
				change.Needs = append(change.Needs, m.lookups()...)
				change.Doubtful = change.Doubtful || len(m.lookups()) == 0
			}
			if !hasValue || !m.listsNoNull() {
				change.Message = "Use NOT EXISTS instead of NOT IN, with tests that keep the effect of nulls"
			}
		}
		b.offer(change, func(e *editor) {
			var tests []string
			for _, m := range arms {
				tests = append(tests, e.notMatching(m, hasValue)...)
			}
			e.Replace(node, strings.Join(tests, " AND "))
		})
	}
}

// notMatching follows NOT IN: a null in the list lets no row through, and a null value passes only an empty list.
func (e *editor) notMatching(m membership, hasValue bool) []string {
	tests := []string{"NOT " + e.matching(m)}
	if !m.listsNoNull() {
		tests = append(tests, "NOT "+e.exists(m, func(outputs []string) []string {
			return []string{outputs[0] + " IS NULL"}
		}))
	}
	if !hasValue {
		anyRow := e.exists(m, func([]string) []string { return nil })
		tests = append(tests, "("+e.Text(m.values[0])+" IS NOT NULL OR NOT "+anyRow+")")
	}
	return tests
}

func (m membership) listsNoNull() bool {
	for i := range m.values {
		if !m.inner.outputNotNull(m.inner.level, i) {
			return false
		}
	}
	return true
}

// notInSubquery returns the two sides of NOT IN or <> ALL, and nil for any other node.
func notInSubquery(node *pg.Node) (*pg.Node, *pg.SelectStmt) {
	if link := node.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_ALL_SUBLINK &&
		tree.BuiltIn(link.OperName) == "<>" {
		return link.Testexpr, link.Subselect.GetSelectStmt()
	}
	return tree.InSubquery(tree.Negated(node))
}

// isCondition reports whether a node is one of those that AND joins in WHERE or ON.
func (b *block) isCondition(node *pg.Node) bool {
	return slices.ContainsFunc(b.conditions, func(c *condition) bool { return c.node == node })
}

// inToExists is for an IN whose subquery the server computes in full: one that removes duplicates or has a
// HAVING, and any that does not stand alone in WHERE.
func inToExists(b *block) {
	for _, node := range b.ownNodes(func(node *pg.Node) bool { _, sub := tree.InSubquery(node); return sub != nil }) {
		tested, sub := tree.InSubquery(node)
		// NOT IN has its own rule.
		if len(b.ownNodes(func(parent *pg.Node) bool { return tree.Negated(parent) == node })) > 0 {
			continue
		}
		arms := b.memberships(node, tested, sub)
		computed := !b.isCondition(node) || len(arms) > 1 && !sub.All ||
			slices.ContainsFunc(arms, func(m membership) bool { return m.inner.removesDuplicates() })
		exact := func(m membership) bool {
			hasValue := lists.All(m.values, func(value *pg.Node) bool { return b.notNull(b.exprOf(value)) })
			return m.inner.isSearchable() && (b.decides(node) || hasValue && m.listsNoNull())
		}
		if len(arms) == 0 || !computed || !lists.All(arms, exact) {
			continue
		}
		change := Change{
			Rule: "in-subquery", Table: b.largest(b.Levels[sub].Relations), Message: "Use EXISTS instead of IN",
			Reason: "The server computes all of this IN's subquery, however few rows it tests. " +
				"EXISTS looks each of them up, and stops at the first match.",
		}
		outer := b.breadthOfRows()
		for _, m := range arms {
			change.Needs = append(change.Needs, m.lookups()...)
			// As a semi-join, the server can still choose to compute all of it. Under OR it hashes the list as well.
			listed := m.inner.breadthOfLevel(m.inner.level)
			fewer := outer < listed || listed == allRows && b.isCondition(node) && len(arms) == 1
			change.Doubtful = change.Doubtful || len(m.lookups()) == 0 || !fewer ||
				outer > fewRows && m.inner.sel.HavingClause != nil
		}
		b.offer(change, func(e *editor) { e.Replace(node, strings.Join(lists.Map(arms, e.matching), " OR ")) })
	}
}

// breadthOfRows is breadth, for a block that may stop at its LIMIT.
func (b *block) breadthOfRows() breadth {
	if b.level.Limit != nil && !b.level.ReadsAllRows() {
		return min(b.breadth(), someRows)
	}
	return b.breadth()
}
