package access

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
)

var (
	unknownType = &catalog.Type{}
	boolType    = builtInType("bool")
	textType    = builtInType("text")
)

var standardTypeNames = map[string]string{
	"bool": "boolean", "int2": "smallint", "int4": "integer", "int8": "bigint", "float4": "real", "float8": "double precision",
	"varchar": "character varying", "time": "time without time zone", "timetz": "time with time zone",
	"timestamp": "timestamp without time zone", "timestamptz": "timestamp with time zone",
}

var keywordTypes = map[string]string{
	"CURRENT_DATE": "date", "CURRENT_TIME": "timetz", "CURRENT_TIMESTAMP": "timestamptz",
	"LOCALTIME": "time", "LOCALTIMESTAMP": "timestamp",
	"CURRENT_USER": "name", "CURRENT_ROLE": "name", "SESSION_USER": "name", "USER": "name", "CURRENT_CATALOG": "name", "CURRENT_SCHEMA": "name",
}

func builtInType(base string) *catalog.Type {
	if element, ok := strings.CutSuffix(base, "[]"); ok {
		return arrayType(builtInType(element))
	}
	if standard, ok := standardTypeNames[base]; ok {
		return &catalog.Type{SQL: standard, Base: base}
	}
	return &catalog.Type{SQL: base, Base: base}
}

func (b *binder) typeName(name *pg.TypeName) *catalog.Type {
	typ := b.catalog.TypeOf(name)
	return &typ
}

func arrayType(element *catalog.Type) *catalog.Type {
	if element.Base == "" || element.Array {
		return element
	}
	array := *element
	array.SQL, array.Array = element.SQL+"[]", true
	return &array
}

func elementType(array *catalog.Type) *catalog.Type {
	if !array.Array {
		return unknownType
	}
	element := *array
	element.Array = false
	var bracketed bool
	if element.SQL, bracketed = strings.CutSuffix(array.SQL, "[]"); !bracketed {
		return builtInType(array.Base)
	}
	return &element
}

// typeFamily groups the types that the server converts among unasked.
type typeFamily uint8

const (
	otherFamily typeFamily = iota
	numberFamily
	textFamily
	timeFamily
	// scalarFamily holds other types that are known not to be rows or arrays.
	scalarFamily
)

// Each list runs from the type that yields to the one that the others are converted to.
var familyMembers = [...][]string{
	numberFamily: {"int2", "int4", "int8", "numeric", "float4", "float8"},
	textFamily:   {"name", "varchar", "bpchar", "citext", "text"},
	timeFamily:   {"date", "timestamp", "timestamptz"},
	scalarFamily: {"bool", "uuid", "bytea", "json", "jsonb", "interval", "time", "timetz", "inet", "cidr", "tsvector", "tsquery"},
}

func family(t *catalog.Type) typeFamily {
	if t.Array || t.Base == "" {
		return otherFamily
	}
	for f, members := range familyMembers {
		if slices.Contains(members, t.Base) {
			return typeFamily(f)
		}
	}
	if isEnum(t) {
		return scalarFamily
	}
	return otherFamily
}

func isEnum(t *catalog.Type) bool { return t.Defined != nil && t.Defined.Kind == "enum" }

func isType(t *catalog.Type, bases ...string) bool { return !t.Array && slices.Contains(bases, t.Base) }

func isInteger(t *catalog.Type) bool { return isType(t, "int2", "int4", "int8") }

func sameType(a, b *catalog.Type) bool { return a.Base == b.Base && a.Array == b.Array }

// commonType is the type that UNION, CASE or COALESCE makes of two.
func commonType(a, b *catalog.Type) *catalog.Type {
	f := family(a)
	switch {
	case a.Base == "":
		return b
	case f == family(b) && (f == numberFamily || f == timeFamily) &&
		slices.Index(familyMembers[f], b.Base) > slices.Index(familyMembers[f], a.Base):
		return b
	case sameType(a, b) && a.SQL != b.SQL && f != otherFamily && !isEnum(a):
		return builtInType(a.Base)
	}
	return a
}

func commonTypeOf(values []*expr) *catalog.Type {
	typ := unknownType
	for _, value := range values {
		typ = commonType(typ, value.typ)
	}
	if typ.Base == "" && len(values) > 0 && !slices.ContainsFunc(values, func(e *expr) bool { return e.form != stringForm && e.form != nullForm }) {
		return textType
	}
	return typ
}

func operatorType(operator string, left, right *catalog.Type) *catalog.Type {
	switch operator {
	case "->>", "#>>":
		return textType
	case "->", "#>", "#-":
		if isType(left, "hstore") {
			return textType
		}
		return left
	case "||":
		return concatenationType(left, right)
	case "%":
		if family(left) == textFamily || family(right) == textFamily {
			return boolType
		}
		return arithmeticType(operator, left, right)
	case "+", "-", "*", "/", "&", "|", "#":
		return arithmeticType(operator, left, right)
	case "?", "?|", "?&", "@?", "^@":
		return boolType
	}
	if negators[operator] != "" || commutators[operator] != "" {
		return boolType
	}
	return unknownType
}

func concatenationType(left, right *catalog.Type) *catalog.Type {
	for _, side := range []*catalog.Type{left, right} {
		if side.Array || isType(side, "jsonb", "tsvector", "tsquery", "bytea", "hstore", "bit", "varbit") {
			return side
		}
	}
	return textType
}

func arithmeticType(operator string, left, right *catalog.Type) *catalog.Type {
	switch {
	case family(left) == timeFamily && family(right) == timeFamily:
		if left.Base == "date" && right.Base == "date" {
			return builtInType("int4")
		}
		return builtInType("interval")
	case isType(left, "date") && isType(right, "interval", "time"):
		return builtInType("timestamp")
	case family(left) == timeFamily || isType(left, "jsonb"):
		return left
	case family(right) == timeFamily && operator == "+":
		return arithmeticType(operator, right, left)
	case isType(right, "interval") && (operator == "*" || isType(left, "interval")):
		return right
	case left.Base == "" && family(right) != numberFamily:
		return unknownType
	}
	return withoutModifiers(commonType(left, right))
}

func withoutModifiers(t *catalog.Type) *catalog.Type {
	if len(t.Modifiers) == 0 && t.Defined == nil || family(t) == otherFamily || isEnum(t) {
		return t
	}
	return builtInType(t.Base)
}

// withoutRelabel removes casts that change nothing in a value, and so leave its indexes usable.
func withoutRelabel(e *expr) *expr {
	for e.form == castForm && len(e.typ.Modifiers) == 0 && (e.typ.Defined == nil || isEnum(e.typ)) {
		from := e.args[0].typ
		if !sameType(from, e.typ) && (!isType(from, "text", "varchar") || !isType(e.typ, "text", "varchar")) {
			break
		}
		e = e.args[0]
	}
	return e
}

// convertsOperand reports whether comparing with the value makes the server convert the
// operand of every row, which no index on the operand can serve.
func convertsOperand(operand, value *catalog.Type) bool {
	switch {
	case isInteger(operand):
		return isType(value, "numeric", "float4", "float8")
	case isType(operand, "numeric"):
		return isType(value, "float4", "float8")
	case isType(operand, "bpchar", "citext"):
		return isType(value, "text")
	case isType(operand, "varchar"):
		return isType(value, "bpchar")
	}
	return false
}
