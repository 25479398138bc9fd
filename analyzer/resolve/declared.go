package resolve

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// declaredCall resolves a call of one of the schema's own functions.
func (b *binder) declaredCall(overloads []*catalog.Function, args []*Expr) *Expr {
	e := NewExpr(Call, overloads[0].Name.SQL(), catalog.UnknownType, args...)
	e.Traits = catalog.Declared
	fitting := slices.DeleteFunc(slices.Clone(overloads), func(f *catalog.Function) bool { return !takes(f, args) })
	if len(fitting) == 1 {
		e.Type, e.Traits = &fitting[0].Returns, b.traitsOf(fitting[0])
		return e
	}
	for _, function := range overloads {
		e.Traits |= b.traitsOf(function) & (catalog.Volatile | catalog.ReturnsSet)
	}
	if len(overloads) == 1 {
		e.Type = &overloads[0].Returns
	}
	return e
}

func takes(function *catalog.Function, args []*Expr) bool {
	return slices.EqualFunc(function.Arguments, args, func(parameter catalog.Type, arg *Expr) bool {
		return convertsSafely(arg, &parameter) && (parameter.Defined == nil || (&parameter).IsEnum())
	})
}

func (b *binder) traitsOf(function *catalog.Function) catalog.Traits {
	// Only one body is read, so a function that it calls is judged by its declaration alone.
	if b.inFunction || b.Definition {
		return declaredTraits(function)
	}
	if known, ok := b.functions.Load(function); ok {
		return known.(catalog.Traits)
	}
	found := declaredTraits(function)
	if body := b.functionBody(function); body != nil {
		// The planner inlines a plain SQL function, so its body's volatility is what counts.
		if function.Language == "sql" && !function.SecurityDefiner && len(function.Settings) == 0 && !body.Varies() {
			found = found&^catalog.Volatile | catalog.Inlined
		}
		if function.Volatility == "immutable" && cannotRaise(body) &&
			(body.Type.Base == "" || convertsSafely(body, &function.Returns)) {
			found |= catalog.Safe
		}
	}
	b.functions.Store(function, found)
	return found
}

func declaredTraits(function *catalog.Function) catalog.Traits {
	found := catalog.Declared
	if function.Volatility == "volatile" {
		found |= catalog.Volatile
	}
	if function.Volatility == "immutable" {
		found |= catalog.Immutable
	}
	if definition(function).GetReturnType().GetSetof() {
		found |= catalog.ReturnsSet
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

// functionBody resolves a body that is one expression over the arguments; it is nil for any other.
func (b *binder) functionBody(function *catalog.Function) *Expr {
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

	inner := b.newBinder()
	inner.inFunction = true
	s := new(scope).nested()
	arguments := inner.newRelation(s)
	for i, parameter := range definition(function).GetParameters() {
		if i < len(function.Arguments) {
			arguments.addColumn(parameter.GetFunctionParameter().Name, &function.Arguments[i], 1)
		}
	}
	inner.arguments = arguments.columns
	s.expose(arguments, function.Name.Name, nil)
	if body := inner.expr(s, node); inner.err == nil && !body.HasForm(Subquery) {
		return body
	}
	return nil
}

// cannotRaise is Indexable for the body of a function that is declared immutable, which may
// call a function that is only stable. An index is built and restored with an empty
// search path, so a name that relies on the path would raise too.
func cannotRaise(body *Expr) bool {
	return !body.Has(func(e *Expr) bool {
		switch {
		case e.Form == Cast && e.Type.Defined != nil:
			return true
		case e.Is(Call, "array_to_string", "concat", "concat_ws"):
			return false
		case e.Form == Call && strings.HasSuffix(e.Name, ".unaccent"):
			return len(e.Args) == 2 && !strings.Contains(e.Args[0].Uncast().Name, ".")
		}
		return !safePart(e)
	})
}
