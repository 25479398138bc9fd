package access

import (
	"slices"
	"strings"

	"schemagen/analyzer/resolve"
)

// The PostGIS tests that an index on either argument serves. Geography has only the first kind.
var (
	spatialTests  = strings.Fields("st_dwithin st_intersects st_covers st_coveredby")
	geometryTests = strings.Fields(`st_contains st_containsproperly st_within st_touches st_crosses st_overlaps
		st_equals st_dfullywithin`)
)

func (r *relation) spatialTest(e *expr) (Condition, bool) {
	name := e.Name[strings.LastIndex(e.Name, ".")+1:]
	if len(e.Args) < 2 || !slices.Contains(spatialTests, name) && !slices.Contains(geometryTests, name) {
		return Condition{}, false
	}
	operand, other, ok := r.eitherSide(e)
	// Beside a geography, the server converts a geometry in every row.
	ok = ok && r.canProbeWith(resolve.NewOpaque(e.Args[2:]...)) &&
		(operand.typ.Is("geometry") && !other.Type.Is("geography") ||
			operand.typ.Is("geography") && slices.Contains(spatialTests, name))
	return Condition{Test: Search, Operand: operand, Operator: "&&", Values: []Value{r.planner.valueOf(other)}}, ok
}

// networkTest reads a containment of inet or cidr values. On other types its operators mean something else.
func (r *relation) networkTest(e *expr) (Condition, bool) {
	operand, other, ok := r.eitherSide(e)
	operator := e.Name
	if other == e.Args[0] {
		operator = strings.NewReplacer("<", ">", ">", "<").Replace(operator)
	}
	c := Condition{Test: Search, Operand: operand, Operator: operator, Values: []Value{r.planner.valueOf(other)}}
	return c, ok && operand.typ.Is("inet", "cidr")
}

func (r *relation) distance(e *expr) *Distance {
	if !e.Is(resolve.Operator, "<->", "<=>", "<#>", "<+>") || len(e.Args) != 2 {
		return nil
	}
	operand, other, ok := r.eitherSide(e)
	if !ok || operand.typ.Is("geometry") && other.Type.Is("geography") {
		return nil
	}
	return &Distance{operand, e.Name}
}

// eitherSide returns whichever of the first two arguments is the relation's, and the value that probes it.
func (r *relation) eitherSide(e *expr) (operand Operand, other *expr, ok bool) {
	own, other := e.Args[0], e.Args[1]
	if !r.isIn(own) || !r.canProbeWith(other) {
		own, other = other, own
	}
	operand, ok = r.operand(own)
	return operand, other, ok && r.canProbeWith(other) && !other.Varies()
}
