package access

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
		s.level.from.sides = append(s.level.from.sides, b.fromItem(s, node))
	}
}

// fromItem binds one item and brings its names into the scope.
func (b *binder) fromItem(s *scope, node *pg.Node) *join {
	switch n := node.Node.(type) {
	case *pg.Node_JoinExpr:
		return b.joinExpr(s, n.JoinExpr)
	case *pg.Node_RangeVar:
		return b.rangeVar(s, n.RangeVar, s.cte(n.RangeVar.Relname))
	case *pg.Node_RangeTableSample:
		return b.fromItem(s, n.RangeTableSample.Relation)
	case *pg.Node_RangeSubselect:
		around := s.seeing(nil)
		if n.RangeSubselect.Lateral {
			around = s
		}
		return s.expose(b.derived(s, b.statement(around, n.RangeSubselect.Subquery)), "", n.RangeSubselect.Alias)
	case *pg.Node_RangeFunction:
		return b.rangeFunction(s, n.RangeFunction)
	default:
		table := node.GetRangeTableFunc()
		r := b.newRelation(s)
		r.open, r.arguments = true, b.exprs(s, []*pg.Node{table.GetDocexpr(), table.GetRowexpr()})
		return s.expose(r, "xmltable", table.GetAlias())
	}
}

func (b *binder) newRelation(s *scope) *relation {
	if len(b.relations) == maxRelations {
		b.fail("it reads more than %d tables and subqueries once its views and CTEs are expanded", maxRelations)
	}
	r := &relation{level: s.level}
	s.level.relations = append(s.level.relations, r)
	b.relations = append(b.relations, r)
	return r
}

// expose adds the relation to the scope under its alias, or else under the name.
func (s *scope) expose(r *relation, name string, alias *pg.Alias) *join {
	fields := tree.Map(r.columns, func(column *expr) field { return field{column.name, column} })
	it := &item{name: name, fields: fields, relation: r}
	it.rename(alias)
	s.items = append(s.items, it)
	return &join{relation: r}
}

func (it *item) rename(alias *pg.Alias) {
	it.name = cmp.Or(alias.GetAliasname(), it.name)
	for i, name := range tree.Words(alias.GetColnames()) {
		if i < len(it.fields) {
			it.fields[i].name = name
		}
	}
}

func (b *binder) rangeVar(s *scope, name *pg.RangeVar, with *cte) *join {
	if with != nil && name.Schemaname == "" {
		return s.expose(b.cteReference(s, with), name.Relname, name.Alias)
	}
	wanted := catalog.Name{Schema: name.Schemaname, Name: name.Relname}
	var r *relation
	table := b.catalog.Table(wanted)
	if isDeclaredForSqlc(wanted) {
		table = nil
	}
	switch {
	case table == nil:
		sequence := b.catalog.NameTaken(catalog.Name{Schema: cmp.Or(wanted.Schema, "public"), Name: wanted.Name})
		if !isSystemRelation(wanted) && !b.scratch[wanted.Name] && !sequence {
			b.fail("%w", missingTable(wanted))
		}
		r = b.newRelation(s)
		r.open = true
	case table.Kind == catalog.View:
		r = b.view(s, table)
	default:
		r = b.table(s, table)
		if b.inQueryText() {
			b.rangeVars = append(b.rangeVars, boundTable{name, r.access})
		}
	}
	leaf := s.expose(r, name.Relname, name.Alias)
	s.items[len(s.items)-1].schema = wanted.Schema
	if table != nil {
		s.items[len(s.items)-1].schema = table.Name.Schema
	}
	return leaf
}

// isDeclaredForSqlc holds for the system relations that schema files declare only so that sqlc knows their types.
// The server finds its own first.
func isDeclaredForSqlc(name catalog.Name) bool {
	common := []string{"pg_stat_activity", "pg_stat_replication", "pg_stat_statements", "pg_stat_user_tables", "pg_locks", "pg_class", "pg_namespace"}
	return name.Schema == "pg_catalog" || name.Schema == "information_schema" || name.Schema == "" && slices.Contains(common, name.Name)
}

func isSystemRelation(name catalog.Name) bool {
	return name.Schema == "information_schema" || strings.HasPrefix(cmp.Or(name.Schema, name.Name), "pg_") ||
		strings.HasPrefix(name.Name, "pg_stat_")
}

func (b *binder) table(s *scope, table *catalog.Table) *relation {
	r := b.newRelation(s)
	r.access, r.open = &Access{Table: table, Action: Read}, table.ColumnsUnknown
	if !b.inQueryText() && b.expanding[len(b.expanding)-1].Kind == catalog.View {
		r.access.View = b.expanding[len(b.expanding)-1]
	}
	b.spend(len(table.Columns))
	r.columns = make([]*expr, len(table.Columns))
	for i, column := range table.Columns {
		b.columns = append(b.columns, expr{form: columnForm, name: column.Name, typ: &column.Type, index: i, relation: r, size: 1})
		r.columns[i] = &b.columns[len(b.columns)-1]
	}
	return r
}

// derived makes a relation of a subquery, or of the arms of a set operation.
func (b *binder) derived(s *scope, arms ...*level) *relation {
	r := b.newRelation(s)
	r.arms, r.open = arms, arms[0].open != nil
	b.spend(len(arms[0].outputs))
	for i, output := range arms[0].outputs {
		typ, size := output.typ, output.size
		for _, arm := range arms[1:] {
			if i < len(arm.outputs) {
				typ, size = commonType(typ, arm.outputs[i].typ), max(size, arm.outputs[i].size)
			}
		}
		r.addColumn(output.name, typ, size)
	}
	return r
}

func (b *binder) view(s *scope, view *catalog.Table) *relation {
	if slices.Contains(b.expanding, view) {
		b.fail("view %s refers to itself", view.Name.SQL())
	}
	if b.err != nil || view.Query == nil {
		r := b.newRelation(s)
		r.open = true
		return r
	}
	b.expanding = append(b.expanding, view)
	definition := b.statement(&scope{level: s.level}, view.Query.Node)
	b.expanding = b.expanding[:len(b.expanding)-1]

	if len(view.Columns) == len(definition.outputs) {
		for i, column := range view.Columns {
			definition.outputs[i].name = column.Name
		}
	}
	return b.derived(s, definition)
}

func (b *binder) rangeFunction(s *scope, from *pg.RangeFunction) *join {
	r := b.newRelation(s)
	// The calls belong to FROM: they must not count as set-returning outputs of the level.
	defer func(returnsSets bool) { s.level.returnsSets = returnsSets }(s.level.returnsSets)
	name := ""
	for _, node := range from.Functions {
		parts := node.GetList().Items
		call := b.expr(s, parts[0])
		r.arguments = append(r.arguments, call)
		function := tree.TargetName(&pg.ResTarget{Val: parts[0]})
		name = cmp.Or(name, function)
		if definitions := slices.Concat(parts[1].GetList().GetItems(), from.Coldeflist); len(definitions) > 0 {
			for _, definition := range definitions {
				r.addColumn(definition.GetColumnDef().Colname, b.typeName(definition.GetColumnDef().TypeName), 1)
			}
			continue
		}
		// The alias names the column too, when there is just one.
		if len(from.Functions) == 1 && (call.name != "unnest" || len(call.args) == 1) {
			r.addResultColumns(call, cmp.Or(from.Alias.GetAliasname(), name))
		} else {
			r.addResultColumns(call, function)
		}
	}
	for len(r.columns) < len(from.Alias.GetColnames()) && r.open {
		r.addColumn("", unknownType, 1)
	}
	if from.Ordinality {
		r.addColumn("ordinality", builtInType("int8"), 1)
	}
	return s.expose(r, name, from.Alias)
}

func (r *relation) addResultColumns(call *expr, name string) {
	switch {
	case call.is(callForm, "unnest"):
		for _, array := range call.args {
			r.addColumn(name, elementType(array.typ), 1)
			// The elements may be rows, whose fields are columns.
			r.open = r.open || family(elementType(array.typ)) == otherFamily
		}
	case call.form == callForm && strings.HasPrefix(call.name, "json") && strings.Contains(call.name, "_each"):
		r.addColumn("key", textType, 1)
		r.addColumn("value", call.typ, 1)
	case call.form == callForm && strings.HasPrefix(call.name, "json") && strings.Contains(call.name, "_array_elements"):
		r.addColumn("value", call.typ, 1)
		r.open = true
	case family(call.typ) != otherFamily:
		r.addColumn(name, call.typ, 1)
	default:
		r.open = true
	}
}

func (b *binder) values(s *scope, rows []*pg.Node) *relation {
	r := b.newRelation(s)
	for _, row := range rows {
		for i, value := range b.exprs(s, row.GetList().Items) {
			if i == len(r.columns) {
				r.addColumn("column"+strconv.Itoa(i+1), value.typ, 1)
			}
			r.arguments = append(r.arguments, value)
		}
	}
	return r
}
