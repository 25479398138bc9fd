package access

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// declaredCall binds a call of one of the schema's own functions.
func (b *binder) declaredCall(overloads []*catalog.Function, args []*expr) *expr {
	e := newExpr(callForm, overloads[0].Name.SQL(), unknownType, args...)
	e.traits = declared
	fitting := slices.DeleteFunc(slices.Clone(overloads), func(f *catalog.Function) bool { return !takes(f, args) })
	if len(fitting) == 1 {
		e.typ, e.traits = &fitting[0].Returns, b.traitsOf(fitting[0])
		return e
	}
	for _, function := range overloads {
		e.traits |= b.traitsOf(function) & (volatile | returnsSet)
	}
	if len(overloads) == 1 {
		e.typ = &overloads[0].Returns
	}
	return e
}

func takes(function *catalog.Function, args []*expr) bool {
	return slices.EqualFunc(function.Arguments, args, func(parameter catalog.Type, arg *expr) bool {
		return convertsSafely(arg, &parameter) && (parameter.Defined == nil || isEnum(&parameter))
	})
}

func (b *binder) traitsOf(function *catalog.Function) traits {
	// A body that calls another declared function is taken at that one's declaration alone.
	if b.inFunction {
		return declaredTraits(function)
	}
	if known, ok := b.functions.Load(function); ok {
		return known.(traits)
	}
	found := declaredTraits(function)
	if body := b.functionBody(function); body != nil {
		// The planner inlines a plain SQL function, so its body's volatility is what counts.
		if function.Language == "sql" && !function.SecurityDefiner && len(function.Settings) == 0 && !body.varies() {
			found = found&^volatile | inlined
		}
		if function.Volatility == "immutable" && cannotRaise(body) && (body.typ.Base == "" || convertsSafely(body, &function.Returns)) {
			found |= safe
		}
	}
	b.functions.Store(function, found)
	return found
}

func declaredTraits(function *catalog.Function) traits {
	found := declared
	if function.Volatility == "volatile" {
		found |= volatile
	}
	if definition(function).GetReturnType().GetSetof() {
		found |= returnsSet
	}
	return found
}

func definition(function *catalog.Function) *pg.CreateFunctionStmt {
	if function.Definition == nil {
		return nil
	}
	return function.Definition.Node.GetCreateFunctionStmt()
}

var singleReturn = regexp.MustCompile(`(?is)^\s*begin\s+return\s([^;]*);\s*end;?\s*$`)

// functionBody binds a body that is one expression over the arguments; it is nil for any other.
func (b *binder) functionBody(function *catalog.Function) *expr {
	node := definition(function).GetSqlBody().GetReturnStmt().GetReturnval()
	if text := function.Body; node == nil {
		if match := singleReturn.FindStringSubmatch(text); match != nil && function.Language == "plpgsql" {
			text = "SELECT " + match[1]
		} else if function.Language != "sql" {
			return nil
		}
		parsed, _ := tree.Parse(text)
		stmt := parsed.GetSelectStmt()
		if len(stmt.GetTargetList()) != 1 || stmt.FromClause != nil || stmt.WhereClause != nil {
			return nil
		}
		node = stmt.TargetList[0].GetResTarget().Val
	}

	inner := &binder{shared: b.shared, inFunction: true}
	s := new(scope).nested()
	arguments := inner.newRelation(s)
	for i, parameter := range definition(function).GetParameters() {
		if i < len(function.Arguments) {
			arguments.addColumn(parameter.GetFunctionParameter().Name, &function.Arguments[i], 1)
		}
	}
	inner.arguments = arguments.columns
	s.expose(arguments, function.Name.Name, nil)
	if body := inner.expr(s, node); inner.err == nil && !body.hasForm(subqueryForm) {
		return body
	}
	return nil
}

// cannotRaise is indexable for the body of a function that its author declares immutable,
// as a wrapper around a merely stable function is. An index is built and restored with an
// empty search path, so a name that relies on the path would raise too.
func cannotRaise(body *expr) bool {
	return !body.has(func(e *expr) bool {
		switch {
		case e.form == castForm && e.typ.Defined != nil:
			return true
		case e.is(callForm, "array_to_string", "concat", "concat_ws"):
			return false
		case e.form == callForm && strings.HasSuffix(e.name, ".unaccent"):
			return len(e.args) == 2 && !strings.Contains(e.args[0].uncast().name, ".")
		}
		return !safePart(e)
	})
}
