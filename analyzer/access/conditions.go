package access

import (
	"cmp"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

var operatorTests = map[string]Test{
	"=": Equal, "<>": NotEqual, "<": Range, "<=": Range, ">": Range, ">=": Range,
	"~~": Match, "~~*": Match, "~": Match, "~*": Match, "^@": Match, "%": Match,
	"@>": Search, "<@": Search, "&&": Search, "?": Search, "?|": Search, "?&": Search, "@?": Search, "@@": Search,
}

// describe turns the clauses that restrict a table into its conditions.
func (p *planner) describe(r *relation) {
	r.access.Join = r.join
	for _, c := range conjuncts(r.policy) {
		c.fromPolicy = true
		p.pending = append(p.pending, c.expr)
		r.filters = append(r.filters, c)
	}
	r.access.Conditions = r.conditions(r.filters)
	r.access.Obstacles = r.obstacles()
}

func (r *relation) conditions(clauses []clause) []Condition {
	var conditions []Condition
	for i, c := range clauses {
		// A repeated clause is left out. Only the nearest ones are compared, since a filter can have thousands.
		recent := clauses[max(0, i-32):i]
		if !r.isIn(c.expr) || slices.ContainsFunc(recent, c.same) {
			continue
		}
		condition, ok := r.classify(c)
		if !ok {
			condition = r.other(c.expr)
		}
		condition.Optional, condition.Implied, condition.FromPolicy = c.optional, c.implied, c.fromPolicy
		if condition.Predicate == "" && !c.fromPolicy {
			condition.Predicate = r.predicate(c.expr)
		}
		if r.policyHides(c) {
			condition.Test, condition.Arms = Other, nil
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

func (r *relation) predicate(e *expr) string {
	if r.owns(e) && e.Indexable() {
		return canonical(e)
	}
	return ""
}

func (r *relation) classify(c clause) (Condition, bool) {
	e := c.expr
	switch {
	case e.Varies():
	case e.Form == resolve.Column:
		return r.flag(e, "true")
	case e.Form == resolve.Not && e.Args[0].Form == resolve.Column, e.Is(resolve.Test, "IS FALSE"):
		return r.flag(e.Args[0], "false")
	case e.Is(resolve.Test, "IS TRUE"):
		return r.flag(e.Args[0], "true")
	case e.Is(resolve.Test, "IS NULL", "IS NOT NULL"):
		operand, ok := r.operand(e.Args[0])
		return Condition{Test: map[string]Test{"IS NULL": IsNull, "IS NOT NULL": NotNull}[e.Name], Operand: operand}, ok
	case e.Is(resolve.Call, "starts_with") && len(e.Args) == 2:
		return r.comparison(resolve.Compare("^@", e.Args[0], e.Args[1]))
	case e.Form == resolve.Call:
		return r.spatialTest(e)
	case e.Is(resolve.Operator, "<<", "<<=", ">>", ">>=") && len(e.Args) == 2:
		return r.networkTest(e)
	case e.Form == resolve.Operator && len(e.Args) == 2:
		return r.comparison(e)
	case e.Form == resolve.Any || e.Form == resolve.All:
		return r.membership(c)
	case e.Form == resolve.Or:
		return r.disjunction(terms(e, resolve.Or))
	}
	return Condition{}, false
}

func (r *relation) flag(e *expr, value string) (Condition, bool) {
	operand, ok := r.operand(e)
	values := []Value{{Kind: Constant, Text: value}}
	return Condition{Test: Equal, Operand: operand, Operator: "=", Values: values}, ok && operand.Column != ""
}

// orient returns a comparison with the relation's side on the left.
func (r *relation) orient(e *expr) (operator string, left, right *expr, ok bool) {
	operator, left, right = e.Name, e.Args[0], e.Args[1]
	if !r.isIn(left) {
		operator, left, right = resolve.Commutators[operator], right, left
	}
	return operator, left, right, operator != "" && r.canProbeWith(right)
}

// canProbeWith reports whether a value can be known before the relation is scanned.
func (r *relation) canProbeWith(value *expr) bool {
	return lists.All(r.planner.relationsOf(value), func(other *relation) bool {
		return other != r && !slices.Contains(other.needs, r)
	})
}

func (r *relation) comparison(e *expr) (Condition, bool) {
	operator, left, right, ok := r.orient(e)
	test := operatorTests[operator]
	if !ok || test == "" {
		return Condition{}, false
	}
	if left.Form == resolve.Row {
		return r.rowRange(operator, left.Args, right.Args, test == Range && right.Form == resolve.Row)
	}
	operand, ok := r.operand(left)
	if !ok {
		return Condition{}, false
	}
	if right.Form == resolve.Collate {
		operand.Collation, right = right.Name, right.Args[0]
	} else if r.takesCollationOfName(operand, right) {
		operand.Collation = nameCollation
	}
	values := []Value{r.planner.valueOf(right)}
	c := Condition{Test: test, Operand: operand, Operator: cmp.Or(operatorWords[operator], operator), Values: values}
	switch {
	case test == Match:
		c.Anchored, c.Floating = patternStart(operator, right)
	case test != Search && left.Bare().Type.ConvertedBy(right.Type), r.needlessCast(left) && right.Fixed():
		c.Test = Other
	}
	return c, true
}

// nameCollation is the collation of the type name, as SQL.
const nameCollation = `"C"`

// takesCollationOfName holds for text that is compared with a name, such as current_user. A name's
// collation survives a cast and outranks the default one, so a plain index does not apply.
func (r *relation) takesCollationOfName(operand Operand, value *expr) bool {
	collated := func(name string) bool { c := r.Table.Column(name); return c != nil && c.Collation != "" }
	return value.Uncast().Type.Is("name") && operand.typ.Is("text", "varchar") &&
		operand.Collation == "" && !collated(operand.Column) && !slices.ContainsFunc(operand.Columns, collated)
}

func (r *relation) membership(c clause) (Condition, bool) {
	list := c.Args[1]
	operand, ok := r.operand(c.Args[0])
	if !ok || !r.canProbeWith(list) {
		return Condition{}, false
	}
	condition := Condition{Test: In, Operand: operand, Operator: c.Name, Values: []Value{r.planner.valueOf(list)}}
	element := list.Type.Element()
	switch {
	case list.Form == resolve.Array && len(list.Args) > 0:
		if slices.ContainsFunc(list.Args, func(item *expr) bool { return r.takesCollationOfName(operand, item) }) {
			condition.Operand.Collation = nameCollation
		}
		condition.Values = lists.Map(list.Args, r.planner.valueOf)
		// The server brings a list of constants to one type, which for text is the column's.
		if element.Family() == catalog.TextFamily {
			element = catalog.UnknownType
		}
	case list.Is(resolve.Subquery, resolve.AnyQuery, resolve.AllQuery):
		element = list.Type
		// If the planner does not turn the subquery into a join, it tests each row against the result.
		if c.Form == resolve.Any && !c.semiJoined {
			condition.Test = Other
		}
	default:
		condition.Values[0].Column = ""
	}
	switch {
	case c.Is(resolve.All, "<>"):
		condition.Test = NotEqual
	case !c.Is(resolve.Any, "=") || operand.typ.ConvertedBy(element) || r.needlessCast(c.Args[0]) && list.Fixed():
		condition.Test = Other
	case list.Form == resolve.Array && len(list.Args) == 1:
		condition.Test = Equal
	}
	return condition, true
}

// other describes a filter that no index on one operand can apply.
func (r *relation) other(e *expr) Condition {
	c := Condition{Test: Other, Operand: Operand{Columns: r.columnNames(e)}}
	if joined := lists.Without(e.Relations(), r.Relation); len(joined) > 0 {
		c.Values = []Value{{Kind: Joined, From: r.planner.accesses(joined)}}
	} else if e.Form == resolve.Call && lists.All(e.Args, func(arg *expr) bool {
		return r.owns(arg) || slices.Contains([]resolve.Form{resolve.String, resolve.Number}, arg.Uncast().Form)
	}) {
		c.Call = canonical(e)
	}
	return c
}

// owns reports whether e is computed from one row of the relation, and can be printed.
func (r *relation) owns(e *expr) bool {
	return e.HasForm(resolve.Column) && !e.Varies() && !e.Has(func(part *expr) bool {
		return part.Form == resolve.Opaque || part.Form == resolve.Subquery ||
			part.Form == resolve.Column && (part.Relation != r.Relation || part.Index == resolve.SystemColumn)
	})
}

func (r *relation) operand(e *expr) (Operand, bool) {
	if !r.owns(e) || e.Form == resolve.Row {
		return Operand{}, false
	}
	var operand Operand
	if e = e.Bare(); e.Form == resolve.Collate {
		operand.Collation, e = e.Name, e.Args[0].Bare()
	}
	operand.typ, operand.Columns = e.Type, r.columnNames(e)
	if e.Form == resolve.Column {
		operand.Column, operand.Indexable = e.Name, !e.IsVirtual()
	} else {
		operand.Expression, operand.Indexable = canonical(e), e.Indexable()
		// Arithmetic on one column is better moved to the value.
		operand.MayRaise = !operand.Indexable && e.Immutable() &&
			(len(operand.Columns) > 1 || !e.Is(resolve.Operator, "+", "-", "*", "/"))
	}
	return operand, true
}

// operands converts a list, and fails unless every item is an operand of the relation.
func (r *relation) operands(list []*expr) ([]Operand, bool) {
	var operands []Operand
	for i, e := range list {
		operand, ok := r.operand(e)
		if !ok {
			return nil, false
		}
		if !resolve.ContainsSame(list[:i], e) {
			operands = append(operands, operand)
		}
	}
	return operands, true
}

func (r *relation) columnNames(e *expr) []string {
	var names []string
	e.EachColumn(func(column *expr) {
		if column.Relation == r.Relation && column.Index != resolve.SystemColumn {
			names = lists.With(names, column.Name)
		}
	})
	return names
}
