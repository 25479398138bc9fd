package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// statement is a query with its names resolved.
type statement struct {
	*Rewriter
	*resolve.Info
	query  *access.Query
	blocks []*block
	// next is the query after the change that a rule has made.
	next   *access.Query
	change Change
}

// block is a plain SELECT, an UPDATE or a DELETE.
type block struct {
	*statement
	level *resolve.Level
	node  *pg.Node
	// sel is nil for a write, whose first item is its target.
	sel   *pg.SelectStmt
	from  []*pg.Node
	where *pg.Node
	items []*item
	// conditions are those that AND joins in WHERE and, in a chain, in each ON.
	conditions []*condition
	// chain is set where each item is joined to those before it by a comma, an inner join or a left join.
	chain bool
	// steady is set where the block finds the same rows however often, and in whatever order, its parts run.
	steady bool
	// nodes is filled by ownNodes, which nearly every rule calls.
	nodes []*pg.Node
}

// item is a table, subquery or function in FROM.
type item struct {
	*resolve.Relation
	node *pg.Node
	name string
	// join is the one whose right side the item is, if any. left is set if that is a LEFT JOIN.
	join *pg.JoinExpr
	left bool
}

type condition struct {
	*resolve.Expr
	// node is nil for an equality of USING.
	node *pg.Node
	// on is the item in whose ON the condition stands; nil in WHERE.
	on *item
	// items are those of the block that it mentions.
	items []*item
}

// filtersRows is false in the ON of a left join, which only decides what matches.
func (c *condition) filtersRows() bool { return c.on == nil || !c.on.left }

func (c *condition) mentions(it *item) bool { return slices.Contains(c.items, it) }

// isOnly reports whether the condition mentions this item of the block and no other.
func (c *condition) isOnly(it *item) bool { return len(c.items) == 1 && c.items[0] == it }

func newStatement(r *Rewriter, q *access.Query) *statement {
	s := &statement{Rewriter: r, Info: q.Resolve(), query: q}
	tree.Walk(q.Node, func(node *pg.Node) bool {
		b := &block{statement: s, node: node}
		switch n := node.Node.(type) {
		case *pg.Node_SelectStmt:
			b.sel, b.level, b.from, b.where = n.SelectStmt, s.Levels[n.SelectStmt], n.SelectStmt.FromClause,
				n.SelectStmt.WhereClause
		case *pg.Node_UpdateStmt:
			b.writes(n.UpdateStmt.Relation, n.UpdateStmt.FromClause, n.UpdateStmt.WhereClause)
		case *pg.Node_DeleteStmt:
			b.writes(n.DeleteStmt.Relation, n.DeleteStmt.UsingClause, n.DeleteStmt.WhereClause)
		}
		if b.level != nil && b.sel.GetLarg() == nil && b.sel.GetValuesLists() == nil && b.readItems() {
			s.blocks = append(s.blocks, b)
		}
		return true
	})
	return s
}

func (b *block) writes(target *pg.RangeVar, from []*pg.Node, where *pg.Node) {
	for _, r := range b.Relations {
		if r.Name == target {
			b.level, b.where = r.Level, where
			b.from = append([]*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: target}}}, from...)
		}
	}
}

func (b *block) readItems() bool {
	joins := tree.Joins(b.from...)
	if len(tree.FromItems(b.from...)) > maxItems {
		return false
	}
	for _, node := range tree.FromItems(b.from...) {
		r := lists.First(b.level.Relations, func(r *resolve.Relation) bool {
			return r.Node == node || r.Name != nil && r.Name == node.GetRangeVar()
		})
		if r == nil {
			return false
		}
		join := lists.First(joins, func(join *pg.JoinExpr) bool { return join.Rarg == node })
		b.items = append(b.items, &item{r, node, tree.ItemName(node), join,
			join.GetJointype() == pg.JoinType_JOIN_LEFT})
	}
	b.chain = lists.All(joins, func(join *pg.JoinExpr) bool {
		return (join.Jointype == pg.JoinType_JOIN_INNER || join.Jointype == pg.JoinType_JOIN_LEFT) &&
			join.Rarg.GetJoinExpr() == nil && !join.IsNatural && join.Alias == nil && join.JoinUsingAlias == nil
	})
	for _, it := range b.items {
		if b.chain && it.join != nil {
			b.addConditions(it.join.Quals, it)
			for _, pair := range b.Using[it.join] {
				b.addCondition(resolve.Compare("=", pair[0].Expr, pair[1].Expr), nil, it)
			}
		}
	}
	b.addConditions(b.where, nil)
	b.steady = b.repeats(b.where) && lists.All(b.from, b.repeats) && lists.All(b.sel.GetSortClause(), b.repeats) &&
		!slices.ContainsFunc(b.sel.GetTargetList(), func(node *pg.Node) bool {
			return b.calls(node, catalog.Volatile)
		}) &&
		!slices.ContainsFunc(b.items, b.isStepOf) &&
		!tree.Contains(b.node, func(node *pg.Node) bool { return node.GetSortBy().GetUseOp() != nil })
	return true
}

// isStepOf reports whether the block is part of the recursive CTE that an item reads. It may name that only once.
func (b *block) isStepOf(it *item) bool {
	return it.CTE != nil && b.sel != nil &&
		tree.Contains(it.CTE.Definition.Ctequery, func(node *pg.Node) bool { return node.GetSelectStmt() == b.sel })
}

func (b *block) addConditions(clause *pg.Node, on *item) {
	for _, node := range tree.Conjuncts(clause) {
		b.addCondition(b.exprOf(node), node, on)
	}
}

func (b *block) addCondition(e *resolve.Expr, node *pg.Node, on *item) {
	b.conditions = append(b.conditions, &condition{e, node, on, b.itemsIn(e)})
}

func (s *statement) exprOf(node *pg.Node) *resolve.Expr {
	if e := s.Exprs[node]; e != nil {
		return e
	}
	return resolve.NewOpaque()
}

// repeats reports whether a part of the query may run any number of times, and every name in it is certain.
func (s *statement) repeats(part *pg.Node) bool {
	return !s.calls(part, catalog.Volatile|catalog.Unlisted) && !tree.Contains(part, func(node *pg.Node) bool {
		ref := s.Columns[node.GetColumnRef()]
		return node.GetRangeTableSample() != nil || node.GetLockingClause() != nil || node.GetCurrentOfExpr() != nil ||
			ref.Guessed && ref.Index != resolve.SystemColumn
	})
}

func (s *statement) calls(part *pg.Node, traits catalog.Traits) bool {
	return tree.Contains(part, func(node *pg.Node) bool { return s.Calls(node, traits) })
}

// blockOf returns the block of a SELECT, or nil.
func (s *statement) blockOf(sel *pg.SelectStmt) *block {
	return lists.First(s.blocks, func(b *block) bool { return b.sel == sel && sel != nil })
}

func (b *block) itemOf(r *resolve.Relation) *item {
	return lists.First(b.items, func(it *item) bool { return it.Relation == r })
}

// itemsIn returns the items of the block that the expressions mention, in the order of FROM.
func (b *block) itemsIn(exprs ...*resolve.Expr) []*item {
	mentioned := resolve.NewOpaque(exprs...).Relations()
	return filter(b.items, func(it *item) bool { return slices.Contains(mentioned, it.Relation) })
}

// fixed reports whether an expression has one value for all the block's rows.
func (b *block) fixed(e *resolve.Expr) bool { return len(b.itemsIn(e)) == 0 && !e.Varies() }

// restrictions returns the conditions that a row of the item must pass to reach the result.
func (b *block) restrictions(it *item) []*condition {
	return filter(b.conditions, func(c *condition) bool { return c.mentions(it) && (c.filtersRows() || c.on == it) })
}

// link is an equality between a column of an item and a value that does not depend on that item.
type link struct {
	column, value *resolve.Expr
	*condition
}

func (b *block) links(it *item) (found []link) {
	for _, c := range b.restrictions(it) {
		for _, test := range pairs(c.Expr) {
			if column, operator, value := compared(test, it); operator == "=" {
				found = append(found, link{column, value, c})
			}
		}
	}
	return found
}

// pairs takes an equality of two rows apart.
func pairs(e *resolve.Expr) (tests []*resolve.Expr) {
	if !e.Is(resolve.Operator, "=") || len(e.Args) != 2 || e.Args[0].Form != resolve.Row ||
		e.Args[1].Form != resolve.Row ||
		len(e.Args[0].Args) != len(e.Args[1].Args) {
		return []*resolve.Expr{e}
	}
	for i, left := range e.Args[0].Args {
		tests = append(tests, resolve.Compare("=", left, e.Args[1].Args[i]))
	}
	return tests
}

// compared reads a comparison of a column of the item with anything else, with the column on the left.
func compared(e *resolve.Expr, it *item) (column *resolve.Expr, operator string, value *resolve.Expr) {
	if !e.Is(resolve.Operator, "=", "<", "<=", ">", ">=") || len(e.Args) != 2 {
		return nil, "", nil
	}
	for i, operator := range []string{e.Name, resolve.Commutators[e.Name]} {
		if column, value = e.Args[i].Bare(), e.Args[1-i].Bare(); it.has(column) && !value.Mentions(it.Relation) {
			return column, operator, value
		}
	}
	return nil, "", nil
}

// has reports whether an expression is a column of the item.
func (it *item) has(e *resolve.Expr) bool {
	return e.Form == resolve.Column && e.Relation == it.Relation && e.Index != resolve.SystemColumn
}

// isTable reports whether the item is a local table, with its columns under their own names.
func (it *item) isTable() bool {
	return it.Table != nil && !it.Open && !it.Table.HasForeignPart() && len(it.Name.GetAlias().GetColnames()) == 0
}

// readsSiblings reports whether the item is a LATERAL subquery, or a function, that mentions any of the others.
func (it *item) readsSiblings(others ...*item) bool {
	inputs := slices.Clone(it.Arguments)
	for _, arm := range it.Arms {
		inputs = append(inputs, arm.OuterColumns...)
	}
	return slices.ContainsFunc(others, func(other *item) bool {
		return resolve.NewOpaque(inputs...).Mentions(other.Relation)
	})
}

// results returns what the block computes from the rows that pass its conditions.
func (b *block) results() []*resolve.Expr {
	l := b.level
	all := slices.Concat(l.Evaluated, l.Group, l.Distinct, b.sortExprs(), b.outputExprs())
	if l.Having != nil {
		all = append(all, l.Having)
	}
	return all
}

func (b *block) outputExprs() []*resolve.Expr {
	return lists.Map(b.level.Outputs, func(output resolve.Field) *resolve.Expr { return output.Expr })
}

func (b *block) sortExprs() []*resolve.Expr {
	return lists.Map(b.level.Order, func(key resolve.SortKey) *resolve.Expr { return key.Expr })
}

// takesPage reports whether the block keeps only the first rows of an order.
func (b *block) takesPage() bool {
	usesSubquery := func(e *resolve.Expr) bool { return e != nil && (e.HasForm(resolve.Subquery) || e.Varies()) }
	return b.level.Limit != nil && len(b.level.Order) > 0 &&
		b.sel.LimitOption != pg.LimitOption_LIMIT_OPTION_WITH_TIES &&
		!usesSubquery(b.level.Limit) && !usesSubquery(b.level.Offset)
}

// isPlainSelect holds for a SELECT whose clauses a rule may take apart and repeat.
func (b *block) isPlainSelect() bool {
	l := b.level
	return b.sel != nil && b.steady && b.sel.IntoClause == nil && !l.Open() && !l.ReturnsSets && !l.GroupingSets &&
		!b.locks()
}

func (b *block) locks() bool {
	return b.level.Locks || slices.ContainsFunc(b.items, func(it *item) bool { return it.Locks })
}

// ownNodes returns the block's expressions that match, but none inside its subqueries.
func (b *block) ownNodes(match func(*pg.Node) bool) (found []*pg.Node) {
	if b.nodes == nil {
		tree.Walk(b.node, func(node *pg.Node) bool {
			b.nodes = append(b.nodes, node)
			return node == b.node || node.GetSelectStmt() == nil && node.GetCommonTableExpr() == nil
		})
	}
	for _, node := range b.nodes {
		if match(node) {
			found = append(found, node)
		}
	}
	return found
}

// decides reports whether a node stands in WHERE, ON or WHEN under nothing but AND and OR, where null counts as false.
func (b *block) decides(node *pg.Node) bool {
	var holds func(*pg.Node) bool
	holds = func(parent *pg.Node) bool {
		return parent == node || tree.Negated(parent) == nil &&
			slices.ContainsFunc(parent.GetBoolExpr().GetArgs(), holds)
	}
	decidesCase := func(parent *pg.Node) bool {
		return parent.GetCaseExpr().GetArg() == nil && slices.ContainsFunc(parent.GetCaseExpr().GetArgs(),
			func(when *pg.Node) bool { return holds(when.GetCaseWhen().Expr) })
	}
	return slices.ContainsFunc(b.conditions, func(c *condition) bool { return holds(c.node) }) ||
		len(b.ownNodes(decidesCase)) > 0
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// terms flattens nested ANDs or ORs.
func terms(e *resolve.Expr, form resolve.Form) (all []*resolve.Expr) {
	if e.Form != form {
		return []*resolve.Expr{e}
	}
	for _, arg := range e.Args {
		all = append(all, terms(arg, form)...)
	}
	return all
}
