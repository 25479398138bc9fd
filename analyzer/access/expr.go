package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// form is the shape of a bound expression. Spellings that mean the same share one:
// BETWEEN is an AND, IN is "= ANY", LIKE is its operator, and NOT is pushed inwards.
type form uint8

const (
	// opaqueForm is anything that only matters for the columns that it reads.
	opaqueForm form = iota
	columnForm
	stringForm
	numberForm
	booleanForm
	nullForm
	parameterForm
	// keywordForm is CURRENT_DATE and its kin.
	keywordForm
	operatorForm
	// anyForm and allForm apply their operator to a value and an array or subquery.
	anyForm
	allForm
	// testForm is a postfix test such as IS NULL.
	testForm
	andForm
	orForm
	notForm
	callForm
	// choiceForm is COALESCE, NULLIF, GREATEST or LEAST.
	choiceForm
	aggregateForm
	windowForm
	castForm
	collateForm
	// caseForm holds condition and result in turn, and then the default.
	caseForm
	rowForm
	arrayForm
	subscriptForm
	subqueryForm
)

// The names of a subqueryForm. A scalar subquery has none.
const (
	existsQuery    = "EXISTS"
	notExistsQuery = "NOT EXISTS"
	anyQuery       = "ANY"
	allQuery       = "ALL"
	arrayQuery     = "ARRAY"
)

// expr is an expression with its names resolved and its type worked out.
type expr struct {
	form form
	// traits are those of the function, for a call.
	traits traits
	// decidesRows is set where only truth matters: in WHERE or ON, under nothing but AND and OR.
	decidesRows bool
	// name is the operator, function, test, column or collation, or a constant's text.
	name string
	args []*expr
	typ  *catalog.Type
	// index is a column's place in its relation, a parameter's number, or a subquery's output.
	index    int
	relation *relation
	subquery *level
	// size counts the nodes once subqueries in FROM are pulled up.
	size int
	// node is where the query's own text has the expression; nil in a view or policy.
	node *pg.Node
}

func newExpr(form form, name string, typ *catalog.Type, args ...*expr) *expr {
	e := &expr{form: form, name: name, typ: typ, args: args, size: 1}
	for _, arg := range args {
		e.size += arg.size
	}
	return e
}

func opaque(args ...*expr) *expr { return newExpr(opaqueForm, "", unknownType, args...) }

func compare(operator string, left, right *expr) *expr {
	return newExpr(operatorForm, operator, boolType, left, right)
}

// connect joins expressions with AND or OR.
func connect(form form, args ...*expr) *expr {
	if len(args) == 1 {
		return args[0]
	}
	return newExpr(form, "", boolType, args...)
}

func (e *expr) is(form form, names ...string) bool {
	return e.form == form && (len(names) == 0 || slices.Contains(names, e.name))
}

// has reports whether the test holds for e or any part of it, outside subqueries.
func (e *expr) has(test func(*expr) bool) bool {
	if test(e) {
		return true
	}
	for _, arg := range e.args {
		if arg.has(test) {
			return true
		}
	}
	return false
}

func (e *expr) hasForm(forms ...form) bool {
	return e.has(func(part *expr) bool { return slices.Contains(forms, part.form) })
}

// eachColumn visits the columns that e depends on, through correlated subqueries too.
func (e *expr) eachColumn(visit func(*expr)) {
	if e.form == columnForm {
		visit(e)
	}
	for _, arg := range e.args {
		arg.eachColumn(visit)
	}
	if e.subquery != nil {
		for _, outer := range e.subquery.outerColumns {
			outer.eachColumn(visit)
		}
	}
}

// relations returns those whose rows e depends on.
func (e *expr) relations() []*relation {
	var found []*relation
	e.eachColumn(func(column *expr) { found = appendNew(found, column.relation) })
	return found
}

func (e *expr) mentions(r *relation) bool {
	found := false
	e.eachColumn(func(column *expr) { found = found || column.relation == r })
	return found
}

// varies reports whether e can give several values for one row, or one for several rows.
func (e *expr) varies() bool {
	return e.has(func(part *expr) bool {
		return part.form == aggregateForm || part.form == windowForm || part.traits&(volatile|returnsSet) != 0
	})
}

// fixed reports whether e has one value throughout the statement.
func (e *expr) fixed() bool { return len(e.relations()) == 0 && !e.varies() }

func (e *expr) uncast() *expr {
	for e.form == castForm {
		e = e.args[0]
	}
	return e
}

func (e *expr) isLiteral() bool {
	return e.form == stringForm || e.form == numberForm || e.form == booleanForm
}

// same reports whether two expressions always have the same value.
func same(a, b *expr) bool {
	if a == b {
		return true
	}
	if a.form != b.form || a.name != b.name || a.index != b.index || a.relation != b.relation || a.subquery != b.subquery {
		return false
	}
	if a.form == opaqueForm || a.form == castForm && a.typ.SQL != b.typ.SQL {
		return false
	}
	return slices.EqualFunc(a.args, b.args, same)
}

func containsSame(list []*expr, e *expr) bool {
	return slices.ContainsFunc(list, func(other *expr) bool { return same(other, e) })
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func bothWays(pairs ...string) map[string]string {
	table := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		table[pair[0]], table[pair[1]] = pair[1], pair[0]
	}
	return table
}

const (
	isDistinct    = "IS DISTINCT FROM"
	isNotDistinct = "IS NOT DISTINCT FROM"
)

var (
	negators = bothWays("=", "<>", "<", ">=", ">", "<=", "~~", "!~~", "~~*", "!~~*", "~", "!~", "~*", "!~*",
		isDistinct, isNotDistinct, "IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE",
		existsQuery, notExistsQuery, anyQuery, allQuery, "true", "false")
	commutators = bothWays("=", "=", "<>", "<>", "<", ">", "<=", ">=", "@>", "<@", "&&", "&&", "@@", "@@", "%", "%",
		isDistinct, isDistinct, isNotDistinct, isNotDistinct)
)

// negate returns NOT e, with the negation as far inside as the planner pushes it.
func negate(e *expr) *expr {
	negated := *e
	negated.node, negated.decidesRows = nil, false
	negator, hasNegator := negators[e.name]
	switch {
	case e.form == notForm:
		return e.args[0]
	case e.form == andForm || e.form == orForm:
		negated.form = andForm + orForm - e.form
		negated.args = tree.Map(e.args, negate)
	case hasNegator && (e.form == anyForm || e.form == allForm):
		negated.form, negated.name = anyForm+allForm-e.form, negator
		if e.args[1].is(subqueryForm, anyQuery, allQuery) {
			negated.args = []*expr{e.args[0], negate(e.args[1])}
		}
	case hasNegator && (e.form == operatorForm || e.form == testForm || e.form == subqueryForm || e.form == booleanForm):
		negated.name = negator
	default:
		return newExpr(notForm, "", boolType, e)
	}
	return &negated
}
