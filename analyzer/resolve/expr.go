package resolve

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// Form is the shape of an expression. Different ways to write one thing share a form:
// BETWEEN is an AND, IN is "= ANY", LIKE is its operator, and NOT is pushed inwards.
type Form uint8

// The forms.
const (
	// Opaque is anything that only matters for the columns that it reads.
	Opaque Form = iota
	Column
	String
	Number
	Boolean
	Null
	Parameter
	// Keyword is a value that is written as a keyword, such as CURRENT_DATE.
	Keyword
	Operator
	// Any and All apply their operator to a value and an array or subquery.
	Any
	All
	// Test is a postfix test such as IS NULL.
	Test
	And
	Or
	Not
	Call
	// Choice is COALESCE, NULLIF, GREATEST or LEAST.
	Choice
	Aggregate
	Window
	Cast
	Collate
	// Case holds condition and result in turn, and then the default.
	Case
	Row
	Array
	Subscript
	Subquery
)

// The names of a Subquery. A scalar subquery has none.
const (
	ExistsQuery    = "EXISTS"
	NotExistsQuery = "NOT EXISTS"
	AnyQuery       = "ANY"
	AllQuery       = "ALL"
	ArrayQuery     = "ARRAY"
)

// Expr is an expression with its names resolved and its type worked out.
type Expr struct {
	Form Form
	// Traits are those of the function, for a call.
	Traits catalog.Traits
	// DecidesRows is set where only truth matters: in WHERE or ON, under nothing but AND and OR.
	DecidesRows bool
	// Name is the operator, function, test, column or collation, or a constant's text.
	Name string
	Args []*Expr
	Type *catalog.Type
	// Index is a column's place in its relation, a parameter's number, or a subquery's output.
	Index    int
	Relation *Relation
	Subquery *Level
	// size counts the nodes once subqueries in FROM are pulled up.
	size int
	// columnType remembers ColumnType, since each CTE of a chain can read the one before it twice.
	columnType *catalog.Type
	// Node is where the query's own text has the expression; nil in a view or policy.
	Node *pg.Node
}

// NewExpr makes an expression of its arguments.
func NewExpr(form Form, name string, typ *catalog.Type, args ...*Expr) *Expr {
	e := &Expr{Form: form, Name: name, Type: typ, Args: args, size: 1}
	for _, arg := range args {
		e.size += arg.size
	}
	return e
}

// NewOpaque makes an expression that only matters for what its arguments read.
func NewOpaque(args ...*Expr) *Expr { return NewExpr(Opaque, "", catalog.UnknownType, args...) }

// NewRow makes a ROW(...) of the values.
func NewRow(values []*Expr) *Expr { return NewExpr(Row, "", catalog.UnknownType, values...) }

// Compare applies a boolean operator.
func Compare(operator string, left, right *Expr) *Expr {
	return NewExpr(Operator, operator, catalog.BoolType, left, right)
}

// Connect joins expressions with AND or OR.
func Connect(form Form, args ...*Expr) *Expr {
	if len(args) == 1 {
		return args[0]
	}
	return NewExpr(form, "", catalog.BoolType, args...)
}

// Is reports whether e has the form, and one of the names if any are given.
func (e *Expr) Is(form Form, names ...string) bool {
	return e.Form == form && (len(names) == 0 || slices.Contains(names, e.Name))
}

// Has reports whether the test holds for e or any part of it, outside subqueries.
func (e *Expr) Has(test func(*Expr) bool) bool {
	if test(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Has(test) {
			return true
		}
	}
	return false
}

// HasForm reports whether e or any part of it outside subqueries has one of the forms.
func (e *Expr) HasForm(forms ...Form) bool {
	return e.Has(func(part *Expr) bool { return slices.Contains(forms, part.Form) })
}

// EachColumn visits the columns that e depends on, through correlated subqueries too.
func (e *Expr) EachColumn(visit func(*Expr)) {
	if e.Form == Column {
		visit(e)
	}
	for _, arg := range e.Args {
		arg.EachColumn(visit)
	}
	if e.Subquery != nil {
		for _, outer := range e.Subquery.OuterColumns {
			outer.EachColumn(visit)
		}
	}
}

// Relations returns those whose rows e depends on.
func (e *Expr) Relations() []*Relation {
	var found []*Relation
	e.EachColumn(func(column *Expr) { found = lists.With(found, column.Relation) })
	return found
}

// Mentions reports whether e depends on a column of the relation.
func (e *Expr) Mentions(r *Relation) bool {
	found := false
	e.EachColumn(func(column *Expr) { found = found || column.Relation == r })
	return found
}

// Varies reports whether e can give several values for one row, or one for several rows.
func (e *Expr) Varies() bool {
	return e.Has(func(part *Expr) bool {
		return part.Form == Aggregate || part.Form == Window || part.Traits&(catalog.Volatile|catalog.ReturnsSet) != 0
	})
}

// Fixed reports whether e has one value throughout the statement.
func (e *Expr) Fixed() bool { return len(e.Relations()) == 0 && !e.Varies() }

// Uncast returns e without the casts around it.
func (e *Expr) Uncast() *Expr {
	for e.Form == Cast {
		e = e.Args[0]
	}
	return e
}

// IsLiteral holds for a constant other than NULL.
func (e *Expr) IsLiteral() bool {
	return e.Form == String || e.Form == Number || e.Form == Boolean
}

// Same reports whether two expressions always have the same value.
func Same(a, b *Expr) bool {
	if a == b {
		return true
	}
	if a.Form != b.Form || a.Name != b.Name || a.Index != b.Index || a.Relation != b.Relation ||
		a.Subquery != b.Subquery {
		return false
	}
	if a.Form == Opaque || a.Form == Cast && a.Type.SQL != b.Type.SQL {
		return false
	}
	return slices.EqualFunc(a.Args, b.Args, Same)
}

// ContainsSame reports whether the list has an expression that is the Same as e.
func ContainsSame(list []*Expr, e *Expr) bool {
	return slices.ContainsFunc(list, func(other *Expr) bool { return Same(other, e) })
}

func bothWays(pairs ...string) map[string]string {
	table := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		table[pair[0]], table[pair[1]] = pair[1], pair[0]
	}
	return table
}

// The names of the operators that are written as words.
const (
	IsDistinct    = "IS DISTINCT FROM"
	IsNotDistinct = "IS NOT DISTINCT FROM"
)

var (
	negators = bothWays("=", "<>", "<", ">=", ">", "<=", "~~", "!~~", "~~*", "!~~*", "~", "!~", "~*", "!~*",
		IsDistinct, IsNotDistinct, "IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE",
		ExistsQuery, NotExistsQuery, AnyQuery, AllQuery, "true", "false")
	// Commutators gives the operator that means the same with its operands swapped.
	Commutators = bothWays("=", "=", "<>", "<>", "<", ">", "<=", ">=", "@>", "<@", "&&", "&&", "@@", "@@", "%", "%",
		IsDistinct, IsDistinct, IsNotDistinct, IsNotDistinct)
)

// Negate returns NOT e, with the negation as far inside as the planner pushes it.
func Negate(e *Expr) *Expr {
	negated := *e
	negated.Node, negated.DecidesRows = nil, false
	negator, hasNegator := negators[e.Name]
	switch {
	case e.Form == Not:
		return e.Args[0]
	case e.Form == And || e.Form == Or:
		negated.Form = And + Or - e.Form
		negated.Args = lists.Map(e.Args, Negate)
	case hasNegator && (e.Form == Any || e.Form == All):
		negated.Form, negated.Name = Any+All-e.Form, negator
		if e.Args[1].Is(Subquery, AnyQuery, AllQuery) {
			negated.Args = []*Expr{e.Args[0], Negate(e.Args[1])}
		}
	case hasNegator && (e.Form == Operator || e.Form == Test || e.Form == Subquery || e.Form == Boolean):
		negated.Name = negator
	default:
		return NewExpr(Not, "", catalog.BoolType, e)
	}
	return &negated
}

// RejectsNull reports whether a filter fails when all the relation's columns are null.
func (e *Expr) RejectsNull(r *Relation) bool {
	rejects := func(arg *Expr) bool { return arg.RejectsNull(r) }
	switch {
	case e.Form == And:
		return slices.ContainsFunc(e.Args, rejects)
	case e.Form == Or:
		return lists.All(e.Args, rejects)
	case e.Is(Test, "IS NOT NULL", "IS TRUE", "IS FALSE"), e.Form == Any, e.Form == All && e.Args[1].Form == Array:
		return e.Args[0].NullWith(r)
	}
	return e.NullWith(r)
}

// NullWith reports whether e is null when all the relation's columns are.
func (e *Expr) NullWith(r *Relation) bool {
	switch {
	case e.Form == Column:
		return e.Relation == r
	case e.Form == Operator && e.Name != IsDistinct && e.Name != IsNotDistinct && !e.Type.Array,
		e.Form == Cast, e.Form == Collate, e.Form == Not, e.Form == Call && e.Traits&catalog.Strict != 0:
		return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.NullWith(r) })
	}
	return false
}
