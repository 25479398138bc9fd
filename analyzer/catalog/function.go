package catalog

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// Signature is the function's name with its argument types, as SQL.
func (f *Function) Signature() string {
	return f.Name.SQL() + "(" + strings.Join(tree.Map(f.Arguments, func(t Type) string { return t.SQL }), ", ") + ")"
}

func (f *Function) identify() Dependent { return Dependent{Kind: "function", Name: f.Signature()} }

func (f *Function) remove(r *replay) {
	r.Functions = without(r.Functions, f)
	r.unlistFunction(f)
}

func (r *replay) unlistFunction(function *Function) {
	if r.overloads[function.Name] = without(r.overloads[function.Name], function); len(r.overloads[function.Name]) == 0 {
		delete(r.overloads, function.Name)
	}
}

func sameArguments(a, b []Type) bool {
	return slices.EqualFunc(a, b, func(a, b Type) bool {
		return a.Base == b.Base && a.Array == b.Array && a.declaration() == b.declaration()
	})
}

func isInput(parameter *pg.FunctionParameter) bool {
	return parameter.Mode != pg.FunctionParameterMode_FUNC_PARAM_OUT && parameter.Mode != pg.FunctionParameterMode_FUNC_PARAM_TABLE
}

func (r *replay) createFunction(node *pg.Node) {
	node = tree.Copy(node)
	statement := node.GetCreateFunctionStmt()
	name := r.place(dotted(statement.Funcname))
	var inputs []*pg.FunctionParameter
	for _, parameter := range statement.Parameters {
		if isInput(parameter.GetFunctionParameter()) {
			inputs = append(inputs, parameter.GetFunctionParameter())
		}
	}
	arguments := tree.Map(inputs, func(input *pg.FunctionParameter) Type { return withoutModifiers(r.resolveType(input.ArgType)) })
	function := first(r.overloads[name], func(f *Function) bool { return sameArguments(f.Arguments, arguments) })
	if function == nil {
		function = &Function{Name: name, Owner: r.role, Grants: r.defaultGrants("functions", name.Schema)}
		r.number(function)
		r.Functions, r.overloads[name] = append(r.Functions, function), append(r.overloads[name], function)
	} else if !statement.Replace {
		fail(duplicateFunction, "function %s already exists", function.Signature())
	}
	function.epoch++
	function.Position, function.Procedure, function.Definition = r.statement.Position, statement.IsProcedure, &Expr{node}
	function.Arguments, function.parameters = arguments, inputs
	statement.Funcname, statement.Replace = name.nodes(), false
	r.bindFunction(function, statement)
	function.readOptions()
}

func (r *replay) bindFunction(function *Function, statement *pg.CreateFunctionStmt) {
	b := binder{replay: r, by: function}
	for i := range function.Arguments {
		function.Arguments[i].heldBy(function)
	}
	for _, node := range statement.Parameters {
		b.signatureType(node.GetFunctionParameter().ArgType)
		b.walk(node.GetFunctionParameter().Defexpr, &scope{})
	}
	if function.Returns = (Type{}); statement.ReturnType != nil {
		function.Returns = b.signatureType(statement.ReturnType)
		function.Returns.heldBy(function)
	}
	b.walk(statement.SqlBody, &scope{open: true})
}

// signatureType binds a type. The server resolves %TYPE once, so the column may go later.
func (b *binder) signatureType(typeName *pg.TypeName) Type {
	if resolved := b.resolveType(typeName); typeName.PctType && resolved.Base != "" {
		typeName.PctType, typeName.Names = false, []*pg.Node{pg.MakeStrNode(resolved.Base)}
		if resolved.Defined != nil {
			typeName.Names = resolved.Defined.Name.nodes()
		}
		if resolved.bracketed {
			typeName.ArrayBounds = []*pg.Node{pg.MakeIntNode(-1)}
		}
	}
	return b.typeName(typeName)
}

func (f *Function) readOptions() {
	options := f.Definition.Node.GetCreateFunctionStmt().Options
	value := func(name string) string { return tree.Constant(tree.Option(options, name).GetArg()) }
	f.Language = cmp.Or(strings.ToLower(value("language")), "sql")
	f.Volatility = cmp.Or(value("volatility"), "volatile")
	f.SecurityDefiner = value("security") == "true"
	f.Body, f.Settings = "", nil
	if body := tree.Option(options, "as").GetArg().GetList().GetItems(); len(body) > 0 {
		f.Body = tree.Word(body[0])
	}
	for _, node := range options {
		if set := node.GetDefElem().Arg.GetVariableSetStmt(); set != nil {
			f.Settings = append(f.Settings, Option{set.Name, strings.Join(tree.Map(set.Args, tree.Constant), ", ")})
		}
	}
}

// function finds the function that a statement names. It returns nil for one that may be missing and is.
func (r *replay) function(named *pg.ObjectWithArgs, missingOK bool) *Function {
	name := dotted(named.GetObjname())
	arguments := tree.Map(named.GetObjargs(), func(node *pg.Node) Type { return r.resolveType(node.GetTypeName()) })
	candidates := lookUp(r, r.overloads, name)
	function := first(candidates, func(f *Function) bool { return named.ArgsUnspecified || sameArguments(f.Arguments, arguments) })
	if function == nil && !missingOK && !r.mayBeForeign(name) {
		fail(undefinedFunction, "function %q does not exist", name.written())
	}
	return function
}

// mayBeForeign holds for a function or type that may be an extension's, the server's or one kept as written.
func (r *replay) mayBeForeign(name Name) bool {
	return len(r.Extensions) > 0 || name.Schema == systemSchema ||
		slices.ContainsFunc(r.Others, func(other *Other) bool { return other.Name.Name == name.Name })
}

// calledFunction returns the declared function that a call means, if the number of arguments leaves no choice.
func (r *replay) calledFunction(call *pg.FuncCall) *Function {
	var called *Function
	for _, function := range lookUp(r, r.overloads, dotted(call.Funcname)) {
		if function.accepts(len(call.Args)) {
			if called != nil {
				return nil
			}
			called = function
		}
	}
	return called
}

func (f *Function) accepts(count int) bool {
	if n := len(f.parameters); count > n {
		return n > 0 && f.parameters[n-1].Mode == pg.FunctionParameterMode_FUNC_PARAM_VARIADIC
	}
	return count == len(f.parameters) || f.parameters[count].Defexpr != nil
}

func (r *replay) alterFunction(statement *pg.AlterFunctionStmt) {
	function := r.function(statement.Func, false)
	if function == nil {
		return
	}
	created := function.Definition.Node.GetCreateFunctionStmt()
	for _, action := range statement.Actions {
		change := action.GetDefElem()
		set := change.Arg.GetVariableSetStmt()
		created.Options = slices.DeleteFunc(created.Options, func(node *pg.Node) bool {
			option := node.GetDefElem()
			return option.Defname == change.Defname && (set.GetName() == "" || set.Name == option.Arg.GetVariableSetStmt().GetName())
		})
		if set == nil || set.Kind == pg.VariableSetKind_VAR_SET_VALUE || set.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
			created.Options = append(created.Options, action)
		}
	}
	function.readOptions()
}

func (r *replay) moveFunction(function *Function, to Name) {
	r.unlistFunction(function)
	function.Name, r.overloads[to] = to, append(r.overloads[to], function)
	function.Definition.Node.GetCreateFunctionStmt().Funcname = to.nodes()
	function.renamed()
}
