package access

import (
	"cmp"
	"slices"

	"schemagen/analyzer/tree"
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
		// Comparing with every earlier clause would be quadratic.
		recent := clauses[max(0, i-32):i]
		if !c.mentions(r) || slices.ContainsFunc(recent, func(earlier clause) bool { return earlier.optional == c.optional && same(earlier.expr, c.expr) }) {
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
	if r.owns(e) && indexable(e) {
		return canonical(e)
	}
	return ""
}

func (r *relation) classify(c clause) (Condition, bool) {
	e := c.expr
	switch {
	case e.varies():
	case e.form == columnForm:
		return r.flag(e, "true")
	case e.form == notForm && e.args[0].form == columnForm, e.is(testForm, "IS FALSE"):
		return r.flag(e.args[0], "false")
	case e.is(testForm, "IS TRUE"):
		return r.flag(e.args[0], "true")
	case e.is(testForm, "IS NULL", "IS NOT NULL"):
		operand, ok := r.operand(e.args[0])
		return Condition{Test: map[string]Test{"IS NULL": IsNull, "IS NOT NULL": NotNull}[e.name], Operand: operand}, ok
	case e.is(callForm, "starts_with") && len(e.args) == 2:
		return r.comparison(compare("^@", e.args[0], e.args[1]))
	case e.form == operatorForm && len(e.args) == 2:
		return r.comparison(e)
	case e.form == anyForm || e.form == allForm:
		return r.membership(c)
	case e.form == orForm:
		return r.disjunction(terms(e, orForm))
	}
	return Condition{}, false
}

func (r *relation) flag(e *expr, value string) (Condition, bool) {
	operand, ok := r.operand(e)
	return Condition{Test: Equal, Operand: operand, Operator: "=", Values: []Value{{Kind: Constant, Text: value}}}, ok && operand.Column != ""
}

// orient returns a comparison with the relation's side on the left.
func (r *relation) orient(e *expr) (operator string, left, right *expr, ok bool) {
	operator, left, right = e.name, e.args[0], e.args[1]
	if !left.mentions(r) {
		operator, left, right = commutators[operator], right, left
	}
	return operator, left, right, operator != "" && r.canProbeWith(right)
}

// canProbeWith reports whether a value can be known before the relation is scanned.
func (r *relation) canProbeWith(value *expr) bool {
	return !slices.ContainsFunc(value.relations(), func(other *relation) bool { return other == r || slices.Contains(other.needs, r) })
}

func (r *relation) comparison(e *expr) (Condition, bool) {
	operator, left, right, ok := r.orient(e)
	test := operatorTests[operator]
	if !ok || test == "" {
		return Condition{}, false
	}
	if left.form == rowForm {
		return r.rowRange(operator, left.args, right.args, test == Range && right.form == rowForm)
	}
	operand, ok := r.operand(left)
	if !ok {
		return Condition{}, false
	}
	if right.form == collateForm {
		operand.Collation, right = right.name, right.args[0]
	} else if r.takesCollationOfName(operand, right) {
		operand.Collation = nameCollation
	}
	c := Condition{Test: test, Operand: operand, Operator: cmp.Or(operatorWords[operator], operator), Values: []Value{valueOf(right)}}
	switch {
	case test == Match:
		c.Anchored, c.Floating = patternStart(operator, right)
	case test != Search && convertsOperand(withoutRelabel(left).typ, right.typ), r.needlessCast(left) && right.fixed():
		c.Test = Other
	}
	return c, true
}

// nameCollation is the collation of the type name, as SQL.
const nameCollation = `"C"`

// takesCollationOfName holds for text that is compared with a name, such as current_user. A name's
// collation survives a cast and outranks the default one, so a plain index does not apply.
func (r *relation) takesCollationOfName(operand Operand, value *expr) bool {
	collated := func(name string) bool { c := r.access.Table.Column(name); return c != nil && c.Collation != "" }
	return isType(value.uncast().typ, "name") && isType(operand.typ, "text", "varchar") &&
		operand.Collation == "" && !collated(operand.Column) && !slices.ContainsFunc(operand.Columns, collated)
}

func (r *relation) membership(c clause) (Condition, bool) {
	list := c.args[1]
	operand, ok := r.operand(c.args[0])
	if !ok || !r.canProbeWith(list) {
		return Condition{}, false
	}
	condition := Condition{Test: In, Operand: operand, Operator: c.name, Values: []Value{valueOf(list)}}
	element := elementType(list.typ)
	switch {
	case list.form == arrayForm && len(list.args) > 0:
		if slices.ContainsFunc(list.args, func(item *expr) bool { return r.takesCollationOfName(operand, item) }) {
			condition.Operand.Collation = nameCollation
		}
		condition.Values = tree.Map(list.args, valueOf)
		// The server brings a list of constants to one type, which for text is the column's.
		if family(element) == textFamily {
			element = unknownType
		}
	case list.is(subqueryForm, anyQuery, allQuery):
		element = list.typ
		// Where the planner does not join to it, each row is looked up in its result.
		if c.form == anyForm && !c.semiJoined {
			condition.Test = Other
		}
	default:
		condition.Values[0].Column = ""
	}
	switch {
	case c.is(allForm, "<>"):
		condition.Test = NotEqual
	case !c.is(anyForm, "=") || convertsOperand(operand.typ, element) || r.needlessCast(c.args[0]) && list.fixed():
		condition.Test = Other
	case list.form == arrayForm && len(list.args) == 1:
		condition.Test = Equal
	}
	return condition, true
}

// other describes a filter that no index on one operand can apply.
func (r *relation) other(e *expr) Condition {
	c := Condition{Test: Other, Operand: Operand{Columns: r.columnNames(e)}}
	if joined := slices.DeleteFunc(e.relations(), func(other *relation) bool { return other == r }); len(joined) > 0 {
		c.Values = []Value{{Kind: Joined, From: accessesOf(joined)}}
	}
	return c
}

// owns reports whether e is computed from one row of the relation, and can be printed.
func (r *relation) owns(e *expr) bool {
	return e.hasForm(columnForm) && !e.varies() && !e.has(func(part *expr) bool {
		return part.form == opaqueForm || part.form == subqueryForm ||
			part.form == columnForm && (part.relation != r || part.index == systemColumn)
	})
}

func (r *relation) operand(e *expr) (Operand, bool) {
	if !r.owns(e) || e.form == rowForm {
		return Operand{}, false
	}
	var operand Operand
	if e = withoutRelabel(e); e.form == collateForm {
		operand.Collation, e = e.name, withoutRelabel(e.args[0])
	}
	operand.typ, operand.Columns = e.typ, r.columnNames(e)
	if e.form == columnForm {
		operand.Column, operand.Indexable = e.name, !e.isVirtual()
	} else {
		operand.Expression, operand.Indexable = canonical(e), indexable(e)
	}
	return operand, true
}

// operands returns them all, or none.
func (r *relation) operands(list []*expr) ([]Operand, bool) {
	var operands []Operand
	for i, e := range list {
		operand, ok := r.operand(e)
		if !ok {
			return nil, false
		}
		if !containsSame(list[:i], e) {
			operands = append(operands, operand)
		}
	}
	return operands, true
}

func (r *relation) columnNames(e *expr) []string {
	var names []string
	e.eachColumn(func(column *expr) {
		if column.relation == r && column.index != systemColumn {
			names = appendNew(names, column.name)
		}
	})
	return names
}
