package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// ObstacleKind says how a filter defeats the indexes on its column.
type ObstacleKind string

// The kinds of obstacle.
const (
	// LocalTime takes the day, month or another part of a time in a way that no index can hold.
	LocalTime ObstacleKind = "local time"
	// Cast converts the column, and WiderValue makes the server do so.
	Cast       ObstacleKind = "cast"
	WiderValue ObstacleKind = "wider value"
	Arithmetic ObstacleKind = "arithmetic"
	// UnsafeExpression is any other expression that is not known to be immutable and free of errors.
	UnsafeExpression ObstacleKind = "unsafe expression"
	// UnsafeSearch is such an expression under a pattern, containment or full-text operator.
	UnsafeSearch ObstacleKind = "unsafe search"
	// OpenExpression has a parameter inside it, as has every expression with a constant in a log or an export.
	OpenExpression ObstacleKind = "open expression"
	// VolatileValue compares the column with a value that is computed anew for each row.
	VolatileValue ObstacleKind = "volatile value"
	// ArrayMember is "value = ANY (column)".
	ArrayMember ObstacleKind = "array member"
	// NullSafeEqual is IS NOT DISTINCT FROM.
	NullSafeEqual ObstacleKind = "null-safe equal"
	// ExpandedKeyset spells a comparison of rows with OR.
	ExpandedKeyset ObstacleKind = "expanded keyset"
)

// Obstacle is a filter on one column that no index serves as it is written.
type Obstacle struct {
	Kind   ObstacleKind
	Column string
	// Culprit is the expression or function at fault, as SQL.
	Culprit string
	// Plain holds the conditions that the query's Rewrite has in the filter's place. It is
	// empty where no exactly equivalent rewrite is known.
	Plain []Condition

	edit *edit
}

// obstacles finds the filters on a table that defeat its indexes.
func (r *relation) obstacles() []Obstacle {
	var found []Obstacle
	for _, c := range r.filters {
		if c.fromPolicy || c.implied {
			continue
		}
		o := r.obstacle(c.expr)
		if o.Kind == "" || o.Kind != ExpandedKeyset && r.narrowedBy(o.Column) {
			continue
		}
		for i := range o.Plain {
			o.Plain[i].Optional = c.optional
		}
		found = append(found, o)
	}
	// Once one filter on a column is rewritten, the others only check the rows that it finds.
	return slices.DeleteFunc(slices.Clone(found), func(o Obstacle) bool {
		return o.Plain == nil && slices.ContainsFunc(found, func(other Obstacle) bool { return other.Column == o.Column && other.Plain != nil })
	})
}

// narrowedBy reports whether the column also has a condition that an index can apply.
func (r *relation) narrowedBy(column string) bool {
	return slices.ContainsFunc(r.access.Conditions, func(c Condition) bool {
		return c.Operand.Column == column && slices.Contains([]Test{Equal, In, Range, Search}, c.Test)
	})
}

func (r *relation) obstacle(e *expr) Obstacle {
	switch {
	case e.form == orForm:
		return r.keysetObstacle(e)
	case e.is(anyForm, "=") && r.isColumn(e.args[1]) && e.args[0].fixed():
		return r.memberObstacle(e)
	case e.is(anyForm, "=") && e.args[1].fixed():
		return r.comparisonObstacle(e, bound{"IN", withoutRelabel(e.args[0]), e.args[1]})
	}
	b, ok := r.bound(clause{expr: e})
	switch test := operatorTests[b.operator]; {
	case !ok || len(b.value.relations()) > 0:
	case b.operator == isNotDistinct || test == Equal || test == Range:
		return r.comparisonObstacle(e, b)
	case test == Match || test == Search:
		return r.searchObstacle(b.operand)
	}
	return Obstacle{}
}

func (r *relation) searchObstacle(searched *expr) Obstacle {
	operand, ok := r.operand(searched)
	if !ok || operand.Indexable || len(operand.Columns) == 0 || hasIndexOn(r.access.Table, operand) {
		return Obstacle{}
	}
	o := Obstacle{Kind: UnsafeSearch, Column: operand.Columns[0], Culprit: canonical(searched)}
	if searched.hasForm(parameterForm) {
		o.Kind = r.openExpression(o.Column)
	}
	return o
}

// openExpression finds no fault where the column has an expression index: the parameter may stand for its constant.
func (r *relation) openExpression(column string) ObstacleKind {
	for _, index := range r.access.Table.Indexes {
		for _, key := range index.Keys {
			if key.Expr != nil && slices.Contains(KeyOperand(r.access.Table, key).Columns, column) {
				return ""
			}
		}
	}
	return OpenExpression
}

func (r *relation) isColumn(e *expr) bool { return e.form == columnForm && r.owns(e) }

func (r *relation) comparisonObstacle(e *expr, b bound) Obstacle {
	operand, ok := r.operand(b.operand)
	if !ok || len(operand.Columns) != 1 || isType(operand.typ, "bool") {
		return Obstacle{}
	}
	o := Obstacle{Column: operand.Columns[0], Culprit: canonical(b.operand)}
	w := rewriter{relation: r, filter: e, bound: b}
	valueType := b.value.typ
	if b.operator == "IN" {
		valueType = elementType(valueType)
	}
	switch {
	case operand.Column != "" && b.value.varies():
		o.Kind, o.Culprit = VolatileValue, volatileCall(b.value)
		if o.Culprit == "random" || o.Culprit == "" {
			return Obstacle{}
		}
	case b.value.varies() || operand.Column == "" && hasIndexOn(r.access.Table, operand):
	case operand.Column != "" && b.operator == isNotDistinct:
		o.Kind = NullSafeEqual
		w.nullSafeEqual(&o)
	case operand.Column != "":
		if convertsOperand(operand.typ, valueType) && (b.value.form != arrayForm || family(valueType) != textFamily) {
			o.Kind, o.Culprit = WiderValue, valueType.SQL
		}
	case r.needlessCast(b.operand):
		o.Kind = Cast
		w.cast(&o)
	case operand.Indexable || b.operand.hasForm(caseForm):
	case b.operand.is(operatorForm, "+", "-", "*", "/") && len(b.operand.args) == 2:
		o.Kind = Arithmetic
		w.arithmetic(&o)
	case r.takesLocalTime(b.operand):
		o.Kind = LocalTime
		w.localTime(&o)
	case b.operand.form == castForm && r.isColumn(b.operand.args[0]):
		o.Kind = Cast
		w.cast(&o)
	case b.operand.has(isComputedFromInput):
	case b.operand.hasForm(parameterForm):
		o.Kind = r.openExpression(o.Column)
	default:
		o.Kind = UnsafeExpression
	}
	return o
}

// isComputedFromInput holds for a call such as point($1, $2), whose parameters stand for no constant.
func isComputedFromInput(e *expr) bool {
	return e.form == callForm && e.fixed() && e.hasForm(parameterForm)
}

func volatileCall(e *expr) (name string) {
	e.has(func(part *expr) bool {
		if part.traits&volatile != 0 {
			name = part.name
		}
		return name != ""
	})
	return name
}

func (r *relation) takesLocalTime(e *expr) bool {
	return (e.form == castForm && family(e.typ) != textFamily || e.is(callForm, "date_trunc", "extract", "date_part", "to_char")) &&
		slices.ContainsFunc(e.args, func(arg *expr) bool {
			// date_trunc turns a date into a time in the session's zone.
			return r.isColumn(arg) && (isType(arg.typ, "timestamptz") || e.name == "to_char" && family(arg.typ) == timeFamily ||
				e.name == "date_trunc" && isType(arg.typ, "date"))
		})
}

// needlessCast holds for a cast of a number or id that could be indexed, but should not be:
// the value can be given the column's type instead.
func (r *relation) needlessCast(e *expr) bool {
	if e.form != castForm || !r.isColumn(e.args[0]) {
		return false
	}
	return (isInteger(e.args[0].typ) || isType(e.args[0].typ, "uuid")) && !hasIndexOn(r.access.Table, Operand{Expression: canonical(e)})
}

func hasIndexOn(table *catalog.Table, operand Operand) bool {
	return slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return key.Expr != nil && KeyOperand(table, key).Expression == operand.Expression
		})
	})
}

func (r *relation) memberObstacle(e *expr) Obstacle {
	value, column := e.args[0], e.args[1]
	o := Obstacle{Kind: ArrayMember, Column: column.name, Culprit: canonical(column)}
	element := withoutModifiers(elementType(column.typ))
	fits := isUntyped(value) || sameType(value.typ, element) || isType(value.typ, "text") && isType(element, "varchar")
	if !fits || !column.typ.Array || column.typ.Defined != element.Defined || isType(element, "bpchar") {
		return o
	}
	const contains = "{column} @> ARRAY[{value}]::{type}[]"
	w := rewriter{relation: r, filter: e, bound: bound{"@>", column, value}}
	switch {
	case !hasOpenType(value) || isType(element, "text", "varchar", "uuid", "bytea") || isEnum(element):
		w.replace(&o, column, contains, element, "@>")
	// The cast can make a value of another type match: it rounds 2.5, and makes text ignore letter case.
	case isType(element, "int4"):
		w.replace(&o, column, "{filter} AND {column} @> ARRAY["+clampedInteger+"]::integer[]", element, "@>")
	case isType(element, "citext", "date"):
		w.replace(&o, column, "{filter} AND "+contains, element, "@>")
	}
	return o
}

func (r *relation) keysetObstacle(e *expr) Obstacle {
	arms := tree.Map(terms(e, orForm), conjuncts)
	comparison := r.asRowComparison(arms)
	if comparison == nil || !all(comparison.args[0].args, r.isColumn) || !comparison.args[1].fixed() {
		return Obstacle{}
	}
	o := Obstacle{Kind: ExpandedKeyset, Column: comparison.args[0].args[0].name, Culprit: canonical(comparison.args[0])[len("ROW"):]}
	r.rowComparison(&o, e, comparison)
	return o
}
