package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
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
	// OpenExpression has a parameter inside it. In a log or an export, every constant has become one.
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

	replacement *replacement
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
		fixesColumn := func(other Obstacle) bool { return other.Column == o.Column && other.Plain != nil }
		return o.Plain == nil && slices.ContainsFunc(found, fixesColumn)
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
	case e.Form == resolve.Or:
		return r.keysetObstacle(e)
	case e.Is(resolve.Any, "=") && r.isColumn(e.Args[1]) && e.Args[0].Fixed():
		return r.memberObstacle(e)
	case e.Is(resolve.Any, "=") && e.Args[1].Fixed():
		return r.comparisonObstacle(e, bound{"IN", e.Args[0].Bare(), e.Args[1]})
	}
	b, ok := r.bound(clause{expr: e})
	switch test := operatorTests[b.operator]; {
	case !ok || len(b.value.Relations()) > 0:
	case b.operator == resolve.IsNotDistinct || test == Equal || test == Range:
		return r.comparisonObstacle(e, b)
	case test == Match || test == Search:
		return r.searchObstacle(b.operand)
	}
	return Obstacle{}
}

func (r *relation) searchObstacle(searched *expr) Obstacle {
	operand, ok := r.operand(searched)
	if !ok || operand.Indexable || operand.MayRaise || len(operand.Columns) == 0 || hasIndexOn(r.Table, operand) {
		return Obstacle{}
	}
	o := Obstacle{Kind: UnsafeSearch, Column: operand.Columns[0], Culprit: canonical(searched)}
	if searched.HasForm(resolve.Parameter) {
		o.Kind = r.openExpression(o.Column)
	}
	return o
}

// openExpression returns no obstacle if the column has an expression index. The parameter may stand for the constant in
// that index.
func (r *relation) openExpression(column string) ObstacleKind {
	for _, index := range r.Table.Indexes {
		for _, key := range index.Keys {
			if key.Expr != nil && slices.Contains(KeyOperand(r.Table, key).Columns, column) {
				return ""
			}
		}
	}
	return OpenExpression
}

func (r *relation) isColumn(e *expr) bool { return e.Form == resolve.Column && r.owns(e) }

func (r *relation) comparisonObstacle(e *expr, b bound) Obstacle {
	operand, ok := r.operand(b.operand)
	if !ok || len(operand.Columns) != 1 || operand.typ.Is("bool") {
		return Obstacle{}
	}
	o := Obstacle{Column: operand.Columns[0], Culprit: canonical(b.operand)}
	w := rewriter{relation: r, filter: e, bound: b}
	valueType := b.value.Type
	if b.operator == "IN" {
		valueType = valueType.Element()
	}
	switch {
	case operand.Column != "" && b.value.Varies():
		o.Kind, o.Culprit = VolatileValue, volatileCall(b.value)
		if o.Culprit == "random" || o.Culprit == "" {
			return Obstacle{}
		}
	case b.value.Varies() || operand.Column == "" && hasIndexOn(r.Table, operand):
	case operand.Column != "" && b.operator == resolve.IsNotDistinct:
		o.Kind = NullSafeEqual
		w.nullSafeEqual(&o)
	case operand.Column != "":
		if operand.typ.ConvertedBy(valueType) &&
			(b.value.Form != resolve.Array || valueType.Family() != catalog.TextFamily) {
			o.Kind, o.Culprit = WiderValue, valueType.SQL
		}
	case r.needlessCast(b.operand):
		o.Kind = Cast
		w.cast(&o)
	case operand.Indexable || b.operand.HasForm(resolve.Case):
	case b.operand.Is(resolve.Operator, "+", "-", "*", "/") && len(b.operand.Args) == 2:
		o.Kind = Arithmetic
		w.arithmetic(&o)
	case r.takesLocalTime(b.operand):
		o.Kind = LocalTime
		w.localTime(&o)
	case b.operand.Form == resolve.Cast && r.isColumn(b.operand.Args[0]):
		o.Kind = Cast
		w.cast(&o)
	case operand.MayRaise || b.operand.Has(isComputedFromInput):
	case b.operand.HasForm(resolve.Parameter):
		o.Kind = r.openExpression(o.Column)
	default:
		o.Kind = UnsafeExpression
	}
	return o
}

// isComputedFromInput holds for a call such as point($1, $2), whose parameters stand for no constant.
func isComputedFromInput(e *expr) bool {
	return e.Form == resolve.Call && e.Fixed() && e.HasForm(resolve.Parameter)
}

func volatileCall(e *expr) (name string) {
	e.Has(func(part *expr) bool {
		if part.Traits&catalog.Volatile != 0 {
			name = part.Name
		}
		return name != ""
	})
	return name
}

func (r *relation) takesLocalTime(e *expr) bool {
	isCast := e.Form == resolve.Cast && e.Type.Family() != catalog.TextFamily
	return (isCast || e.Is(resolve.Call, "date_trunc", "extract", "date_part", "to_char")) &&
		slices.ContainsFunc(e.Args, func(arg *expr) bool {
			// date_trunc turns a date into a time in the session's zone.
			return r.isColumn(arg) && (arg.Type.Is("timestamptz") || e.Name == "date_trunc" && arg.Type.Is("date") ||
				e.Name == "to_char" && arg.Type.Family() == catalog.TimeFamily)
		})
}

// needlessCast holds for a cast of a number or id that could be indexed, but should not be:
// the value can be given the column's type instead.
func (r *relation) needlessCast(e *expr) bool {
	if e.Form != resolve.Cast || !r.isColumn(e.Args[0]) {
		return false
	}
	return (e.Args[0].Type.IsInteger() || e.Args[0].Type.Is("uuid")) &&
		!hasIndexOn(r.Table, Operand{Expression: canonical(e)})
}

func hasIndexOn(table *catalog.Table, operand Operand) bool {
	return slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return key.Expr != nil && KeyOperand(table, key).Expression == operand.Expression
		})
	})
}

func (r *relation) memberObstacle(e *expr) Obstacle {
	value, column := e.Args[0], e.Args[1]
	o := Obstacle{Kind: ArrayMember, Column: column.Name, Culprit: canonical(column)}
	element := column.Type.Element().WithoutModifiers()
	fits := isUntyped(value) || value.Type.SameBase(element) || value.Type.Is("text") && element.Is("varchar")
	if !fits || !column.Type.Array || column.Type.Defined != element.Defined || element.Is("bpchar") {
		return o
	}
	const contains = "{column} @> ARRAY[{value}]::{type}[]"
	w := rewriter{relation: r, filter: e, bound: bound{"@>", column, value}}
	switch {
	// Not varchar: against a value that is bound as char(n), = ignores an element's trailing spaces, and @> does not.
	case !hasOpenType(value) || element.Is("text", "uuid", "bytea") || element.IsEnum():
		w.replace(&o, column, contains, element, "@>")
	// The cast can make a value of another type match: it rounds 2.5, and makes text ignore letter case.
	case element.Is("int4"):
		w.replace(&o, column, "{filter} AND {column} @> ARRAY["+clampedInteger+"]::integer[]", element, "@>")
	case element.Is("citext", "date"):
		w.replace(&o, column, "{filter} AND "+contains, element, "@>")
	}
	return o
}

func (r *relation) keysetObstacle(e *expr) Obstacle {
	arms := lists.Map(terms(e, resolve.Or), conjuncts)
	comparison := r.asRowComparison(arms)
	if comparison == nil || !lists.All(comparison.Args[0].Args, r.isColumn) || !comparison.Args[1].Fixed() {
		return Obstacle{}
	}
	row := comparison.Args[0]
	o := Obstacle{Kind: ExpandedKeyset, Column: row.Args[0].Name, Culprit: canonical(row)[len("ROW"):]}
	r.rowComparison(&o, e, comparison)
	return o
}
