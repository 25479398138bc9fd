// Package access works out how a query filters, joins, orders, reads and writes each table.
package access

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/workload"
)

// Query is a workload query with every name resolved.
type Query struct {
	*workload.Query
	// Accesses holds each use of a table, in subqueries, CTEs and views too.
	// One that only an unused CTE or an unused column of a view names is left out.
	Accesses []*Access

	application application
	tables      map[*pg.RangeVar]*Access
	columns     map[*pg.ColumnRef]tableColumn
}

// Action is what a statement does to a table.
type Action = resolve.Action

// The actions. MERGE and upserts give one access for each thing that they can do.
const (
	Read   = resolve.Read
	Insert = resolve.Insert
	Update = resolve.Update
	Delete = resolve.Delete
)

// Block is a set of accesses that the planner joins together: one query level with the
// plain subqueries, views and inlined CTEs of its FROM pulled up into it. A sublink, an
// arm of a set operation, or a subquery that groups or limits is a block of its own.
type Block struct {
	Parent   *Block
	Accesses []*Access
	// Limit and Offset are nil when absent. EXISTS counts as a limit of the constant 1.
	Limit, Offset *Value
	// Aggregates is set when the block groups, aggregates, removes duplicates or has a
	// window function, so that it reads all matching rows whatever its limit.
	Aggregates bool
	// WindowOverAll is set for a window without an order, such as count(*) OVER (). It reads every row before
	// the first is returned.
	WindowOverAll bool
	// Sorted is set when the block has an ORDER BY, whichever tables it names.
	Sorted bool
	// Union holds the arms of the UNION ALL that the block is one of.
	Union []*Block
}

// Access is one use of a table, materialized view or foreign table.
type Access struct {
	Table  *catalog.Table
	Block  *Block
	Action Action
	// Conditions all hold for each row that is needed, so a scan may apply any of them.
	// A join clause appears on each side that it can restrict: both sides of an inner join
	// or EXISTS, and only the inner side of an outer join, NOT EXISTS or scalar subquery.
	// Equalities implied through joins, and filters pushed down from outer levels, are included.
	Conditions []Condition
	// Obstacles are the filters that no index can serve until the query changes.
	Obstacles []Obstacle
	// Unshipped are the filters that stay local, where some of the table's rows are foreign.
	Unshipped []Unshipped
	// Order is the leading part of the block's ORDER BY that names only this table;
	// for a block with none, a window's PARTITION BY and ORDER BY. It is empty on the
	// nullable side of an outer join, whose scan cannot order the result.
	Order []SortKey
	// OrderComplete is set when Order is the whole ORDER BY.
	OrderComplete bool
	// Nearest is set when the order starts with an operand's distance from a given value.
	Nearest *Distance
	// Group holds the GROUP BY, DISTINCT or DISTINCT ON keys, when they all name this table.
	Group []Operand
	// Extremes holds the min (ascending) and max (descending) arguments, when the block
	// has no other aggregate and no other table.
	Extremes []SortKey
	// Reads holds every column needed anywhere, in table order. Columns that a subquery
	// or view offers and nothing uses are left out.
	Reads []string
	// Needs is Reads without the columns that only conditions with a Predicate test.
	Needs []string
	// Rows counts the rows of an insert's VALUES; it is 0 for COPY and INSERT ... SELECT.
	Rows int
	// Writes holds the columns that an insert lists or an update sets.
	Writes []string
	// Conflict holds the ON CONFLICT target's columns, on an insert.
	Conflict []string
	// Returning is set on an insert that returns rows, and Copies on one that is a COPY.
	Returning, Copies bool
	// View is the innermost view that the table is read through, if any.
	View *catalog.Table
	// Locks is set under FOR UPDATE or FOR SHARE.
	Locks bool
	// Join says how the access is joined to the rest of the query.
	Join JoinKind
}

// JoinKind is the role of an access in a join.
type JoinKind string

// The roles. Semi, Anti and Lateral mark every access of the inner block.
const (
	Inner JoinKind = ""
	// Outer is the side that an outer join fills with nulls.
	Outer JoinKind = "outer"
	// Semi is inside EXISTS, IN or = ANY.
	Semi JoinKind = "semi"
	// Anti is inside NOT EXISTS or NOT IN.
	Anti JoinKind = "anti"
	// Lateral runs once per outer row: a correlated scalar or LATERAL subquery.
	Lateral JoinKind = "lateral"
)

// Operand is a column of one table, or an expression over that table's columns alone.
type Operand struct {
	// Column is set for a bare column, under casts that keep its indexes usable too.
	Column string
	// Expression is set otherwise: canonical SQL with unqualified columns and without the
	// casts that pg_dump adds, so that one expression has one spelling.
	Expression string
	// Columns are the columns that it reads.
	Columns []string
	// Indexable is set for a column, and for an expression that has no parameter, is known
	// to be immutable and cannot raise for any row.
	Indexable bool
	// MayRaise is set instead for an expression that the server accepts in an index, but that may raise
	// an error for some row. Such an index would refuse that row.
	MayRaise bool
	// Collation is set by an explicit COLLATE, as SQL.
	Collation string

	typ *catalog.Type
}

// Type is the result type; its Base is empty when unknown. It is shared, so never change it.
func (o Operand) Type() *catalog.Type { return cmp.Or(o.typ, catalog.UnknownType) }

// SortKey is an operand with a direction.
type SortKey struct {
	Operand
	Descending bool
	// NullsFirst is the effective order, so it is set by default for a descending key.
	NullsFirst bool
}

// Distance is how far an operand is from a value that is known before the scan.
type Distance struct {
	Operand
	// Operator is <->, <=>, <#> or <+>.
	Operator string
}

// Test is a kind of condition.
type Test string

// The kinds of condition. The operand is always on the left, with the operator commuted.
const (
	// Equal covers a bare boolean column too, with the constant true or false.
	Equal Test = "equal"
	// In is a list, "= ANY", an uncorrelated subquery, or an OR of equalities on one operand.
	In Test = "in"
	// NotEqual is <> or NOT IN.
	NotEqual Test = "not equal"
	// Range has the operator <, <=, > or >=; BETWEEN gives two.
	Range Test = "range"
	// RowRange compares Row with as many values, as a keyset page does.
	RowRange Test = "row range"
	IsNull   Test = "is null"
	NotNull  Test = "not null"
	// Match has the operator LIKE, ILIKE, ~, ~*, ^@ or %.
	Match Test = "match"
	// Search has the operator @>, <@, &&, ?, ?|, ?&, @? or @@, or for a network <<, <<=, >> or >>=.
	// A PostGIS test such as ST_DWithin counts as the && that it implies.
	Search Test = "search"
	// Or holds Arms, each a conjunction on this table.
	Or Test = "or"
	// Other is any other filter on the table. Its Operand has at least the Columns.
	Other Test = "other"
)

// Condition is one of the tests that AND joins in a table's filter.
type Condition struct {
	Test     Test
	Operand  Operand
	Row      []Operand
	Operator string
	Values   []Value
	Arms     [][]Condition
	// Optional marks a filter that a parameter can switch off, as in ($1 IS NULL OR col = $1).
	Optional bool
	// Implied marks an equality that the query does not state, but that follows from its others.
	Implied bool
	// FromPolicy marks a filter that row-level security adds for roles that it applies to.
	FromPolicy bool
	// Anchored marks a Match whose pattern is known to start with fixed text;
	// Floating marks one known to start with a wildcard. A bare parameter is neither.
	Anchored, Floating bool
	// Predicate is the condition as canonical SQL, when it can stand in a partial index: it
	// has only this table's columns and constants, is immutable and cannot raise.
	Predicate string
	// Call is set for a condition that just calls a function with this table's columns, as canonical SQL.
	// Unlike Predicate, it does not depend on what is known of the function.
	Call string
}

// ValueKind says where a compared value comes from.
type ValueKind string

// The kinds of value.
const (
	// Constant is a literal in the text, perhaps cast.
	Constant ValueKind = "constant"
	// Parameter is a parameter, perhaps cast.
	Parameter ValueKind = "parameter"
	// Computed is fixed during a scan: an expression over parameters, constants, stable
	// functions or an uncorrelated subquery.
	Computed ValueKind = "computed"
	// Joined changes with the rows of another table, subquery or function.
	Joined ValueKind = "joined"
)

// Value is what an operand is compared with.
type Value struct {
	Kind ValueKind
	// Text is a constant's value, unquoted.
	Text string
	// Parameter is the number of the parameter that the value is, or is built from; else 0.
	Parameter int
	// From holds the accesses whose rows supply a joined value or a subquery. It is empty
	// where they come from unnest, VALUES or another function.
	From []*Access
	// Column is the column of From[0] that a joined value is, when it is just that.
	Column string
	// Relative marks a time computed from the clock, such as now() - interval '7 days';
	// AgeSeconds is how long before now it lies, when the text says.
	Relative   bool
	AgeSeconds float64
}
