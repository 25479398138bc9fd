package resolve

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// keywordTypes lacks CURRENT_USER and the other keywords whose type is name.
var keywordTypes = map[string]string{
	"CURRENT_DATE": "date", "CURRENT_TIME": "timetz", "CURRENT_TIMESTAMP": "timestamptz",
	"LOCALTIME": "time", "LOCALTIMESTAMP": "timestamp",
}

func (b *binder) typeName(name *pg.TypeName) *catalog.Type {
	typ := b.Schema.TypeOf(name)
	return &typ
}

// CommonTypeOf is the type that CASE, COALESCE or ARRAY makes of the values.
func CommonTypeOf(values []*Expr) *catalog.Type {
	typ := catalog.UnknownType
	for _, value := range values {
		typ = catalog.CommonType(typ, value.Type)
	}
	if typ.Base == "" && len(values) > 0 && lists.All(values, (*Expr).isUntypedConstant) {
		return catalog.TextType
	}
	return typ
}

func (e *Expr) isUntypedConstant() bool { return e.Form == String || e.Form == Null }

// ColumnType is the type of a column of a view or table that e fills. Type may be a good guess where the
// type of an operand is not known; ColumnType is then the zero Type.
func (e *Expr) ColumnType() catalog.Type {
	if e.columnType == nil {
		e.columnType = new(e.certainType())
	}
	return *e.columnType
}

func (e *Expr) certainType() catalog.Type {
	inputs := e.Args
	switch {
	case e.isUntypedConstant():
		return *catalog.TextType
	case e.Form == Cast || e.Declaration() != nil || e.Type.Is("bool"):
		return *e.Type
	case e.Form == Column:
		inputs = e.Relation.inputsOf(e.Index)
	case e.Form == Subquery && len(e.Subquery.Outputs) > 0:
		inputs = []*Expr{e.Subquery.Outputs[0].Expr}
	case e.Form == Case:
		inputs = e.CaseResults()
	case e.Is(Choice, "NULLIF"):
		inputs = inputs[:1]
	case e.Form == Call || e.Form == Aggregate || e.Form == Window:
		if _, result := catalog.BuiltInFunction(e.Name); result != catalog.FromArguments {
			inputs = nil
		}
	}
	typ := e.Type
	for _, input := range inputs {
		known := input.ColumnType()
		if known.Base == "" {
			return known
		}
		if typ.Base == "" && e.Form == Column {
			typ = &known
		}
		// A length or a domain survives only if every input has it.
		if known.SQL != typ.SQL && e.Form != Array {
			typ = typ.WithoutModifiers()
		}
	}
	if strings.HasPrefix(typ.Base, "any") {
		return catalog.Type{}
	}
	return *typ
}

func operatorType(operator string, left, right *catalog.Type) *catalog.Type {
	switch operator {
	case "->>", "#>>":
		return catalog.TextType
	case "->", "#>", "#-":
		if left.Is("hstore") {
			return catalog.TextType
		}
		return left
	case "||":
		return concatenationType(left, right)
	case "%":
		if left.Family() == catalog.TextFamily || right.Family() == catalog.TextFamily {
			return catalog.BoolType
		}
		return arithmeticType(operator, left, right)
	case "+", "-", "*", "/", "&", "|", "#":
		return arithmeticType(operator, left, right)
	case "?", "?|", "?&", "@?", "^@":
		return catalog.BoolType
	}
	if negators[operator] != "" || Commutators[operator] != "" {
		return catalog.BoolType
	}
	return catalog.UnknownType
}

func concatenationType(left, right *catalog.Type) *catalog.Type {
	for _, side := range []*catalog.Type{left, right} {
		if side.Array || side.Is("jsonb", "tsvector", "tsquery", "bytea", "hstore", "bit", "varbit") {
			return side
		}
	}
	return catalog.TextType
}

func arithmeticType(operator string, left, right *catalog.Type) *catalog.Type {
	switch {
	case left.Family() == catalog.TimeFamily && right.Family() == catalog.TimeFamily:
		if left.Base == "date" && right.Base == "date" {
			return catalog.BuiltIn("int4")
		}
		return catalog.BuiltIn("interval")
	case left.Is("date") && right.Is("interval", "time"):
		return catalog.BuiltIn("timestamp")
	case left.Family() == catalog.TimeFamily || left.Is("jsonb"):
		return left
	case right.Family() == catalog.TimeFamily && operator == "+":
		return arithmeticType(operator, right, left)
	case right.Is("interval") && (operator == "*" || left.Is("interval")):
		return right
	case left.Base == "" && right.Family() != catalog.NumberFamily:
		return catalog.UnknownType
	}
	return catalog.CommonType(left, right).WithoutModifiers()
}

// Bare returns e without the casts that change nothing in its value, and so leave its indexes usable.
func (e *Expr) Bare() *Expr {
	for e.Form == Cast && len(e.Type.Modifiers) == 0 && (e.Type.Defined == nil || e.Type.IsEnum()) {
		from := e.Args[0].Type
		if !from.SameBase(e.Type) && (!from.Is("text", "varchar") || !e.Type.Is("text", "varchar")) {
			break
		}
		e = e.Args[0]
	}
	return e
}

// inputsOf returns the expressions that fill a column of a subquery, a set operation or VALUES.
func (r *Relation) inputsOf(column int) []*Expr {
	var inputs []*Expr
	for _, arm := range r.Arms {
		if column < len(arm.Outputs) {
			inputs = append(inputs, arm.Outputs[column].Expr)
		}
	}
	if r.Level != nil && len(r.Level.Select.GetValuesLists()) > 0 {
		for i := column; i < len(r.Arguments); i += len(r.columns) {
			inputs = append(inputs, r.Arguments[i])
		}
	}
	return inputs
}
