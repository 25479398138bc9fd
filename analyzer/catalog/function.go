package catalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

// Signature is the function's name with its argument types, as SQL.
func (f *Function) Signature() string {
	return f.Name.SQL() + "(" + strings.Join(lists.Map(f.Arguments, func(t Type) string { return t.SQL }), ", ") + ")"
}

// SameArguments reports whether two lists of argument types make the same signature.
func SameArguments(a, b []Type) bool {
	return slices.EqualFunc(a, b, func(a, b Type) bool {
		return a.Base == b.Base && a.Array == b.Array && a.Defined == b.Defined && a.RowOf == b.RowOf
	})
}

// CalledFunction returns the function that a call refers to, if only one overload accepts that many arguments.
func (l Lookup) CalledFunction(call *pg.FuncCall) *Function {
	var called *Function
	for _, function := range l.Functions(DottedName(call.Funcname)) {
		if function.Accepts(len(call.Args)) {
			if called != nil {
				return nil
			}
			called = function
		}
	}
	return called
}

// Accepts reports whether the function can be called with so many arguments.
func (f *Function) Accepts(count int) bool {
	if n := len(f.Inputs); count > n {
		return n > 0 && f.Inputs[n-1].Mode == pg.FunctionParameterMode_FUNC_PARAM_VARIADIC
	}
	return count == len(f.Inputs) || f.Inputs[count].Defexpr != nil
}

// Function is a function or procedure.
type Function struct {
	Name      Name
	Position  sqltext.Position
	Arguments []Type
	Language  string
	// Volatility is "immutable", "stable" or "volatile".
	Volatility      string
	SecurityDefiner bool
	Body            string
	Procedure       bool
	// Returns is the result type, or that of each row of a set.
	Returns Type
	// Settings are the function's SET clauses.
	Settings []Option
	// Definition is the CREATE statement, updated by later ALTER statements.
	Definition *Expr

	// Inputs are the input parameters, in the order of Arguments.
	Inputs []*pg.FunctionParameter

	ObjectInfo
	body *functionBody
}
