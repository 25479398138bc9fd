package replay

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func createFunction(s *session.Session, node *pg.Node) {
	node = tree.Copy(node)
	statement := node.GetCreateFunctionStmt()
	name := s.Qualify(catalog.DottedName(statement.Funcname))
	var inputs []*pg.FunctionParameter
	for _, parameter := range statement.Parameters {
		if tree.IsInput(parameter.GetFunctionParameter()) {
			inputs = append(inputs, parameter.GetFunctionParameter())
		}
	}
	arguments := lists.Map(inputs, func(input *pg.FunctionParameter) catalog.Type {
		return catalog.WithoutModifiers(s.Lookup().TypeOf(input.ArgType))
	})
	function := lists.First(s.Lookup().Functions(name),
		func(f *catalog.Function) bool { return catalog.SameArguments(f.Arguments, arguments) })
	if function == nil {
		function = &catalog.Function{Name: name}
		s.Create(function)
	} else if !statement.Replace {
		session.Fail(session.DuplicateFunction, "function %s already exists", function.Signature())
	}
	function.ForgetUses()
	function.SetSource(s.Statement)
	function.Procedure, function.Definition = statement.IsProcedure, &catalog.Expr{Node: node}
	function.Arguments, function.Inputs = arguments, inputs
	statement.Funcname, statement.Replace = name.Nodes(), false
	bind.Function(s, function, statement)
	readOptions(function)
}

func readOptions(f *catalog.Function) {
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
			f.Settings = append(f.Settings,
				catalog.Option{Name: set.Name, Value: strings.Join(lists.Map(set.Args, tree.Constant), ", ")})
		}
	}
}

// findFunction finds the function that a statement names. It fails if there is none, unless
// missingOK is set or the function may be defined elsewhere.
func findFunction(s *session.Session, named *pg.ObjectWithArgs, missingOK bool) *catalog.Function {
	name := catalog.DottedName(named.GetObjname())
	arguments := lists.Map(named.GetObjargs(),
		func(node *pg.Node) catalog.Type { return s.Lookup().TypeOf(node.GetTypeName()) })
	candidates := s.Lookup().Functions(name)
	function := lists.First(candidates, func(f *catalog.Function) bool {
		return named.ArgsUnspecified || catalog.SameArguments(f.Arguments, arguments)
	})
	if function == nil && !missingOK && !mayBeDefinedElsewhere(s, name) {
		session.Fail(session.UndefinedFunction, "function %q does not exist", name.Written())
	}
	return function
}

// mayBeDefinedElsewhere reports whether an unknown function or type may be built in, an extension's, or one of Others.
func mayBeDefinedElsewhere(s *session.Session, name catalog.Name) bool {
	return len(s.Extensions) > 0 || name.Schema == catalog.SystemSchema ||
		slices.ContainsFunc(s.Others, func(other *catalog.Other) bool { return other.Name.Name == name.Name })
}

func alterFunction(s *session.Session, statement *pg.AlterFunctionStmt) {
	function := findFunction(s, statement.Func, false)
	if function == nil {
		return
	}
	created := function.Definition.Node.GetCreateFunctionStmt()
	for _, action := range statement.Actions {
		change := action.GetDefElem()
		set := change.Arg.GetVariableSetStmt()
		created.Options = slices.DeleteFunc(created.Options, func(node *pg.Node) bool {
			option := node.GetDefElem()
			return option.Defname == change.Defname &&
				(set.GetName() == "" || set.Name == option.Arg.GetVariableSetStmt().GetName())
		})
		if set == nil || set.Kind == pg.VariableSetKind_VAR_SET_VALUE ||
			set.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
			created.Options = append(created.Options, action)
		}
	}
	readOptions(function)
}
