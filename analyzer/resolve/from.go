package resolve

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

func (b *binder) fromClause(s *scope, nodes []*pg.Node) {
	for _, node := range nodes {
		s.level.From.Sides = append(s.level.From.Sides, b.fromItem(s, node))
	}
}

// fromItem resolves one item and brings its names into the scope.
func (b *binder) fromItem(s *scope, node *pg.Node) *Join {
	var it *item
	switch n := node.Node.(type) {
	case *pg.Node_JoinExpr:
		return b.joinExpr(s, n.JoinExpr)
	case *pg.Node_RangeTableSample:
		return b.fromItem(s, n.RangeTableSample.Relation)
	case *pg.Node_RangeVar:
		it = b.rangeVar(s, n.RangeVar, s.cte(n.RangeVar.Relname))
	case *pg.Node_RangeSubselect:
		around := s.seeing(nil)
		if n.RangeSubselect.Lateral {
			around = s
		}
		it = s.expose(b.derived(s, b.statement(around, n.RangeSubselect.Subquery)), "", n.RangeSubselect.Alias)
		it.relation.Query = n.RangeSubselect.Subquery.GetSelectStmt()
	case *pg.Node_RangeFunction:
		it = b.rangeFunction(s, n.RangeFunction)
	default:
		it = s.expose(b.openRelation(s), "xmltable", node.GetRangeTableFunc().GetAlias())
		it.relation.Arguments = b.unusual(s.seeing(s.items[:len(s.items)-1]), node).Args
	}
	if b.inOwnText() {
		it.relation.Node = node
	}
	return &Join{Relation: it.relation}
}

func (b *binder) newRelation(s *scope) *Relation {
	if len(b.Relations) >= maxRelations && !b.Definition {
		b.failAsTooLarge(maxRelations, "tables and subqueries")
	}
	r := &Relation{Level: s.level, Write: Write{Action: Read}}
	s.level.Relations = append(s.level.Relations, r)
	b.Relations = append(b.Relations, r)
	return r
}

// openRelation makes a relation whose columns are not known.
func (b *binder) openRelation(s *scope) *Relation {
	r := b.newRelation(s)
	r.Open = true
	return r
}

func (b *binder) rangeVar(s *scope, name *pg.RangeVar, with *CTE) *item {
	var r *Relation
	wanted := catalog.Name{Schema: name.Schemaname, Name: name.Relname}
	if with != nil && name.Schemaname == "" {
		r = b.cteReference(s, with)
	} else if table := b.Schema.Table(wanted); table == nil {
		if b.Exists == nil || !b.Exists(wanted) {
			b.fail("%w", MissingTableError(wanted))
		}
		r = b.openRelation(s)
	} else if wanted = table.Name; table.Kind == catalog.View && !b.Definition {
		r = b.view(s, table)
	} else {
		r = b.table(s, table)
	}
	if b.inOwnText() {
		r.Name = name
	}
	it := s.expose(r, name.Relname, name.Alias)
	it.schema = wanted.Schema
	return it
}

func (b *binder) table(s *scope, table *catalog.Table) *Relation {
	r := b.newRelation(s)
	r.Table, r.Open, r.columns = table, table.ColumnsUnknown, make([]*Expr, len(table.Columns))
	if last := len(b.expanding) - 1; last >= 0 && b.expanding[last].Kind == catalog.View {
		r.View = b.expanding[last]
	}
	return r
}

// derived makes a relation of a subquery, or of the arms of a set operation.
func (b *binder) derived(s *scope, arms ...*Level) *Relation {
	r := b.newRelation(s)
	r.Arms, r.Open = arms, arms[0].open != nil
	b.spend(len(arms[0].Outputs))
	for i, output := range arms[0].Outputs {
		typ, size := output.Type, output.size
		for _, arm := range arms[1:] {
			if i < len(arm.Outputs) {
				typ, size = catalog.CommonType(typ, arm.Outputs[i].Type), max(size, arm.Outputs[i].size)
			}
		}
		if b.Definition {
			// Nothing will put the expression in the place of this column.
			size = 1
		}
		r.addColumn(output.Name, typ, size)
	}
	return r
}

func (b *binder) view(s *scope, view *catalog.Table) *Relation {
	if slices.Contains(b.expanding, view) {
		b.fail("view %s refers to itself", view.Name.SQL())
	}
	if b.err != nil || view.Query == nil {
		return b.openRelation(s)
	}
	b.expanding = append(b.expanding, view)
	definition := b.statement(&scope{level: s.level}, view.Query.Node)
	b.expanding = b.expanding[:len(b.expanding)-1]

	if len(view.Columns) == len(definition.Outputs) {
		for i, column := range view.Columns {
			definition.Outputs[i].Name = column.Name
		}
	}
	r := b.derived(s, definition)
	r.Expands = view
	return r
}

func (b *binder) rangeFunction(s *scope, from *pg.RangeFunction) *item {
	r := b.newRelation(s)
	// The calls belong to FROM: they must not count as set-returning outputs of the level.
	defer func(returnsSets bool) { s.level.ReturnsSets = returnsSets }(s.level.ReturnsSets)
	name := ""
	for _, node := range from.Functions {
		parts := node.GetList().Items
		call := b.expr(s, parts[0])
		r.Arguments = append(r.Arguments, call)
		function := tree.TargetName(&pg.ResTarget{Val: parts[0]})
		name = cmp.Or(name, function)
		if definitions := slices.Concat(parts[1].GetList().GetItems(), from.Coldeflist); len(definitions) > 0 {
			for _, definition := range definitions {
				r.addColumn(definition.GetColumnDef().Colname, b.typeName(definition.GetColumnDef().TypeName), 1)
			}
			continue
		}
		if call.Traits&catalog.Declared != 0 && b.namesItsResult(parts[0].GetFuncCall()) {
			r.Open = true
			continue
		}
		// The alias names the column too, when there is just one.
		if len(from.Functions) == 1 && (call.Name != "unnest" || len(call.Args) == 1) {
			r.addResultColumns(call, cmp.Or(from.Alias.GetAliasname(), name))
		} else {
			r.addResultColumns(call, function)
		}
	}
	for len(r.columns) < len(from.Alias.GetColnames()) && r.Open {
		r.addColumn("", catalog.UnknownType, 1)
	}
	if from.Ordinality {
		r.addColumn("ordinality", catalog.BuiltIn("int8"), 1)
	}
	return s.expose(r, name, from.Alias)
}

// namesItsResult holds for a call of a declared function whose OUT parameters or RETURNS TABLE name its columns.
func (b *binder) namesItsResult(call *pg.FuncCall) bool {
	isOutput := func(node *pg.Node) bool { return slices.Contains(outputModes, node.GetFunctionParameter().Mode) }
	return slices.ContainsFunc(b.Schema.Functions(qualifiedName(call.Funcname)), func(f *catalog.Function) bool {
		return slices.ContainsFunc(definition(f).GetParameters(), isOutput)
	})
}

var outputModes = []pg.FunctionParameterMode{
	pg.FunctionParameterMode_FUNC_PARAM_OUT, pg.FunctionParameterMode_FUNC_PARAM_INOUT,
	pg.FunctionParameterMode_FUNC_PARAM_TABLE,
}

func (r *Relation) addResultColumns(call *Expr, name string) {
	switch {
	case call.Is(Call, "unnest"):
		for _, array := range call.Args {
			r.addColumn(name, array.Type.Element(), 1)
			// The elements may be rows, whose fields are columns.
			r.Open = r.Open || array.Type.Element().Family() == catalog.OtherFamily
		}
	case call.Form == Call && strings.HasPrefix(call.Name, "json") && strings.Contains(call.Name, "_each"):
		r.addColumn("key", catalog.TextType, 1)
		r.addColumn("value", call.Type, 1)
	case call.Form == Call && strings.HasPrefix(call.Name, "json") && strings.Contains(call.Name, "_array_elements"):
		r.addColumn("value", call.Type, 1)
		r.Open = true
	case call.Type.Family() != catalog.OtherFamily:
		r.addColumn(name, call.Type, 1)
	default:
		r.Open = true
	}
}

func (b *binder) values(s *scope, rows []*pg.Node) *Relation {
	r := b.newRelation(s)
	for _, row := range rows {
		for i, value := range b.exprs(s, row.GetList().Items) {
			if i >= len(r.columns) {
				r.addColumn("column"+strconv.Itoa(i+1), value.Type, 1)
			}
			r.columns[i].Type = catalog.CommonType(r.columns[i].Type, value.Type)
			r.Arguments = append(r.Arguments, value)
		}
	}
	return r
}
