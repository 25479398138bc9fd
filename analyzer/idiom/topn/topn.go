// Package topn splits a query for the first rows of one table into its clauses, so that a template can rewrite it.
package topn

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/tree"
)

// Query is SELECT ... FROM table WHERE ... ORDER BY columns LIMIT ....
type Query struct {
	// Table is what the query reads.
	Table catalog.Name
	// Alias is the name under which it does.
	Alias string
	// Targets, Where and Limit are SQL, as the query spells them. Where may be empty.
	Targets, Where, Limit string
	// Order holds the ORDER BY columns.
	Order []access.SortKey
	// Reads holds the columns that the query needs.
	Reads []string
}

// Of returns the parts of a query that has that form and nothing more.
func Of(q *access.Query) (Query, bool) {
	statement := q.Node.GetSelectStmt()
	if len(q.Accesses) != 1 || !isPlain(statement) || q.Lifted.Approximate {
		return Query{}, false
	}
	a, relation := q.Accesses[0], statement.FromClause[0].GetRangeVar()
	computed := func(key access.SortKey) bool { return key.Column == "" || key.Collation != "" }
	if q.AccessOf(relation) != a || a.Table.Name.Name != relation.Relname || a.Block.Aggregates || !a.OrderComplete ||
		len(a.Order) != len(statement.SortClause) || slices.ContainsFunc(a.Order, computed) || !comparesColumns(q) {
		return Query{}, false
	}
	e := edit.New(q.Statement)
	parts := Query{
		Table: a.Table.Name, Alias: tree.ItemName(statement.FromClause[0]), Order: a.Order, Reads: a.Reads,
		Targets: e.Expand(e.Clause(statement, edit.Targets)), Limit: e.Expand(e.Text(statement.LimitCount)),
	}
	if statement.WhereClause != nil {
		parts.Where = e.Expand(e.Clause(statement, edit.Where))
	}
	_, err := e.SQL()
	return parts, err == nil
}

func isPlain(s *pg.SelectStmt) bool {
	if len(s.GetFromClause()) != 1 || s.LimitOption != pg.LimitOption_LIMIT_OPTION_COUNT || s.LimitCount == nil ||
		len(s.SortClause) == 0 {
		return false
	}
	relation := s.FromClause[0].GetRangeVar()
	return relation.GetInh() && len(relation.Alias.GetColnames()) == 0 &&
		s.WithClause == nil && s.LimitOffset == nil && len(s.LockingClause) == 0 && s.IntoClause == nil
}

// repeatable are the built-in functions that give the same result each time that a rewrite repeats them.
var repeatable = []string{
	"now", "date_trunc", "lower", "upper", "make_interval", "to_timestamp", "timezone", "length", "abs",
}

// comparesColumns holds when the table can be replaced by a subquery with the same columns, and
// the conditions can be repeated: no whole rows, system columns, subqueries or volatile calls.
func comparesColumns(q *access.Query) bool {
	return !tree.Contains(q.Node, func(node *pg.Node) bool {
		if ref := node.GetColumnRef(); ref != nil {
			table, _ := q.ColumnOf(ref)
			return len(ref.Fields) > 2 || table == nil && !tree.IsStar(node)
		}
		return node.GetSubLink() != nil || node.GetFuncCall() != nil && tree.PlainCall(node, repeatable...) == nil
	})
}
