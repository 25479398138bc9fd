package resolve

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// Level is one SELECT, or the rows that an INSERT, UPDATE, DELETE or MERGE works on.
type Level struct {
	Parent *Level
	// Select is nil for a write.
	Select *pg.SelectStmt
	// From is an inner join of the FROM items, with WHERE as its condition.
	From      *Join
	Relations []*Relation
	Outputs   []Field
	// open is the relation with unknown columns that a * in the outputs stands for.
	open *Relation

	Group []*Expr
	// GroupingSets is set for ROLLUP, CUBE and GROUPING SETS, under which a key may be null in the result.
	GroupingSets  bool
	Having        *Expr
	Distinct      []*Expr
	Aggregates    []*Expr
	Windows       []WindowKeys
	Order         []SortKey
	Limit, Offset *Expr
	ReturnsSets   bool
	Locks         bool
	Writes        bool
	// Evaluated holds what is computed besides the above, such as the values that SET assigns.
	Evaluated []*Expr
	// SideEffects are levels that run whenever this one does: data-modifying CTEs, and the
	// further things that an upsert or MERGE can do.
	SideEffects []*Level
	// OuterColumns are the columns of enclosing levels that it refers to.
	OuterColumns []*Expr

	tables []*Relation
}

// Field is an expression under a column name.
type Field struct {
	Name string
	*Expr
	// Node is the expression in the select list. It is nil for a column that a * stands for.
	Node *pg.Node
}

// SortKey is a key of an ORDER BY. NullsFirst is set by default for a descending one.
type SortKey struct {
	*Expr
	Descending, NullsFirst bool
}

// WindowKeys are a window's PARTITION BY and ORDER BY, with those that it takes from a named window.
type WindowKeys struct {
	Partition []*Expr
	Order     []SortKey
}

func newLevel(parent *Level) *Level {
	return &Level{Parent: parent, From: &Join{}}
}

// Open reports whether the level may have more outputs than those known.
func (l *Level) Open() bool { return l.open != nil }

// Groups reports whether the level has an aggregate, GROUP BY or HAVING.
func (l *Level) Groups() bool {
	return len(l.Aggregates) > 0 || len(l.Group) > 0 || l.GroupingSets || l.Having != nil
}

// ReadsAllRows reports whether the level needs all matching rows, whatever its limit.
func (l *Level) ReadsAllRows() bool {
	return l.Groups() || len(l.Distinct) > 0 || len(l.Windows) > 0
}

// Plain reports whether the planner can merge the level into the one around it.
func (l *Level) Plain() bool {
	return !l.ReadsAllRows() && len(l.Order) == 0 && l.Limit == nil && l.Offset == nil &&
		!l.ReturnsSets && !l.Locks && !l.Writes && !l.volatile()
}

// FilterableBy reports whether dropping input rows by an output leaves the other result rows as they are.
func (l *Level) FilterableBy(output *Expr) bool {
	return !output.Varies() && (len(l.Distinct) == 0 || ContainsSame(l.Distinct, output)) &&
		lists.All(l.Windows, func(w WindowKeys) bool { return ContainsSame(w.Partition, output) })
}

func (l *Level) volatile() bool {
	return slices.ContainsFunc(l.Outputs, func(output Field) bool {
		return output.Has(func(part *Expr) bool { return part.Traits&catalog.Volatile != 0 })
	})
}

// Tables returns the tables whose rows make up the level's.
func (l *Level) Tables() []*Relation {
	if l.tables == nil {
		l.tables = []*Relation{}
		for _, r := range l.Relations {
			l.tables = lists.With(l.tables, r.Tables()...)
		}
	}
	return l.tables
}

// JoinType is the kind of a join.
type JoinType uint8

// The kinds of join.
const (
	InnerJoin JoinType = iota
	// LeftJoin keeps the rows of its first side; a right join is stored swapped.
	LeftJoin
	FullJoin
)

// Join is a node of a FROM clause. A leaf has a relation, and any other node has sides.
type Join struct {
	Kind     JoinType
	Sides    []*Join
	On       *Expr
	Relation *Relation
}
