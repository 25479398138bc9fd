package access

import "schemagen/analyzer/schema"

// declaredCall binds a call of one of the schema's own functions.
func (b *binder) declaredCall(overloads []*schema.Function, args []*expr) *expr {
	e := newExpr(callForm, overloads[0].Name.SQL(), unknownType, args...)
	e.traits = declared
	for _, function := range overloads {
		if function.Volatility == "volatile" {
			e.traits |= volatile
		}
	}
	return e
}
