// Package bind ties the expressions and queries that the catalog stores to the objects that they name.
// As on the server, an object then depends on those, and its definition follows their renames.
package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Binder binds the definition of one object. It changes the tree, and renames change it again later.
type Binder struct {
	*session.Session
	By catalog.Object
	// Reads holds the relations that the definition names, and Columns the home table's columns that it names.
	Reads   []*catalog.Table
	Columns []string
	// Result is the expression that was bound last.
	Result *resolve.Expr
	// Strict makes an unknown column an error.
	Strict bool

	// home is the table that a constraint, index or policy belongs to.
	home    *catalog.Table
	info    *resolve.Info
	sources map[*resolve.Relation]*source
}

// Expression stores an expression over the columns of home, which may be nil.
func Expression(s *session.Session, node *pg.Node, by catalog.Object, home *catalog.Table) *catalog.Expr {
	b := Binder{Session: s, By: by}
	return b.Expression(node, home)
}

// Expression returns a bound copy of an expression over the columns of home, which may be nil.
func (b *Binder) Expression(node *pg.Node, home *catalog.Table) *catalog.Expr {
	if node == nil {
		return nil
	}
	if b.namesNothing(node) {
		return &catalog.Expr{Node: node}
	}
	node = tree.Copy(node)
	if b.home = home; home != nil {
		b.bind(node, resolve.Alias{Name: home.Name.Name, Table: home})
	} else {
		b.bind(node)
	}
	return &catalog.Expr{Node: node}
}

// OldAndNew binds the condition of a trigger, or the condition and actions of a rule.
func OldAndNew(s *session.Session, by catalog.Object, table *catalog.Table, nodes ...*pg.Node) {
	b := Binder{Session: s, By: by}
	b.bind(pg.MakeListNode(nodes), resolve.Alias{Name: "old", Table: table}, resolve.Alias{Name: "new", Table: table})
}

// Query binds a query and returns its columns, under the given names as far as those go.
// open is set if it may have more columns.
func (b *Binder) Query(query *pg.Node, names []string) (columns []*catalog.Column, open bool) {
	top := b.bind(query).Levels[query.GetSelectStmt()]
	if top == nil {
		top = &resolve.Level{}
	}
	for i := range max(len(top.Outputs), len(names)) {
		column := &catalog.Column{Inheritance: catalog.Inheritance{Local: true}}
		if i < len(top.Outputs) {
			column.Name, column.Type = top.Outputs[i].Name, top.Outputs[i].ColumnType()
		}
		if i < len(names) {
			column.Name = names[i]
		}
		columns = append(columns, column)
	}
	return columns, top.Select == nil || top.Open()
}

func (b *Binder) bind(node *pg.Node, tables ...resolve.Alias) *resolve.Info {
	if node == nil {
		return nil
	}
	resolver := resolve.Resolver{Schema: b.Lookup(), Definition: true}
	expr, info, err := resolver.Expression(node, tables...)
	if err != nil {
		session.Fail(session.InvalidDefinition, "%v", err)
	}
	b.Result = expr
	if b.Strict && info.Undefined != "" {
		session.Fail(session.UndefinedColumn, "column %q does not exist", info.Undefined)
	}
	b.info, b.sources = info, map[*resolve.Relation]*source{}
	for _, r := range info.Relations {
		if r.Name != nil && r.Table != nil {
			b.relation(r.Name, r.Table)
		}
	}
	b.walk(node, nil)
	return info
}

// namesNothing is true for the commonest defaults, which need no copy.
func (b *Binder) namesNothing(node *pg.Node) bool {
	if call := node.GetFuncCall(); call != nil {
		return len(call.Args) == 0 && b.Lookup().Functions(catalog.DottedName(call.Funcname)) == nil
	}
	if cast := node.GetTypeCast(); cast != nil {
		_, standard := catalog.StandardNames[catalog.DottedName(cast.TypeName.Names).Name]
		return standard && cast.Arg.GetAConst() != nil
	}
	return node.GetAConst() != nil || node.GetSqlvalueFunction() != nil
}

// walk binds the names below root, which is in the given output column, if any.
func (b *Binder) walk(root *pg.Node, target *pg.ResTarget) {
	tree.Walk(root, func(node *pg.Node) bool {
		switch n := node.Node.(type) {
		case *pg.Node_ResTarget:
			b.walk(n.ResTarget.Val, n.ResTarget)
			return false
		case *pg.Node_ColumnRef:
			b.column(n.ColumnRef, target)
		case *pg.Node_SelectStmt:
			b.expandStars(n.SelectStmt)
			b.noteGroupedKeys(b.info.Levels[n.SelectStmt])
		case *pg.Node_JoinExpr:
			b.join(n.JoinExpr)
		case *pg.Node_InsertStmt:
			b.assigned(n.InsertStmt.Relation, n.InsertStmt.Cols, n.InsertStmt.OnConflictClause.GetTargetList())
		case *pg.Node_UpdateStmt:
			b.assigned(n.UpdateStmt.Relation, n.UpdateStmt.TargetList)
		case *pg.Node_RangeFunction:
			b.rangeFunction(n.RangeFunction)
		case *pg.Node_FuncCall:
			b.call(n.FuncCall)
		case *pg.Node_TypeCast:
			b.cast(n.TypeCast)
		case *pg.Node_ColumnDef:
			b.typeName(n.ColumnDef.TypeName)
		case *pg.Node_AExpr:
			b.comparedLabels(n.AExpr.Lexpr, n.AExpr.Rexpr)
			b.comparedLabels(n.AExpr.Rexpr, n.AExpr.Lexpr)
		}
		return true
	})
}

func (b *Binder) relation(relation *pg.RangeVar, table *catalog.Table) {
	b.Reads = lists.With(b.Reads, table)
	relation.Catalogname, relation.Schemaname = "", table.Name.Schema
	table.UsedBy(b.By, func() {
		if relation.Alias == nil && relation.Relname != table.Name.Name {
			relation.Alias = &pg.Alias{Aliasname: relation.Relname}
		}
		relation.Schemaname, relation.Relname = table.Name.Schema, table.Name.Name
	})
}

// rangeFunction keeps a function's old name as its alias after a rename, since the query may use that name.
func (b *Binder) rangeFunction(from *pg.RangeFunction) {
	call := from.Functions[0].GetList().Items[0].GetFuncCall()
	if from.Alias != nil || call == nil {
		return
	}
	if function := b.Lookup().CalledFunction(call); function != nil {
		alias := &pg.Alias{Aliasname: function.Name.Name}
		function.UsedBy(b.By, func() { from.Alias = alias })
	}
}

func (b *Binder) call(call *pg.FuncCall) {
	name := catalog.DottedName(call.Funcname)
	if function := b.Lookup().CalledFunction(call); function != nil {
		call.Funcname = function.Name.Nodes()
		function.UsedBy(b.By, func() { call.Funcname = function.Name.Nodes() })
	} else if slices.Contains([]string{"nextval", "currval", "setval"}, name.Name) && len(call.Args) > 0 {
		b.RelationLiteral(call.Args[0])
	}
}

func (b *Binder) cast(cast *pg.TypeCast) {
	if catalog.DottedName(cast.TypeName.Names).Name == "regclass" {
		b.RelationLiteral(cast.Arg)
		return
	}
	resolved := b.typeName(cast.TypeName)
	if label := cast.Arg.GetAConst().GetSval(); label != nil && resolved.Defined != nil {
		resolved.Defined.LabelUses = append(resolved.Defined.LabelUses, label)
	}
}

// comparedLabels notes the bare constants that are compared with a column of an enum.
func (b *Binder) comparedLabels(column, other *pg.Node) {
	if ref, ok := b.info.Columns[column.GetColumnRef()]; ok && ref.Type.Defined != nil {
		enum := ref.Type.Defined
		for _, node := range append([]*pg.Node{other}, other.GetList().GetItems()...) {
			if label := node.GetAConst().GetSval(); label != nil {
				enum.LabelUses = append(enum.LabelUses, label)
			}
		}
	}
}

func (b *Binder) typeName(typeName *pg.TypeName) catalog.Type {
	resolved := b.Lookup().TypeOf(typeName)
	if declaration := resolved.Declaration(); declaration != nil && !typeName.PctType {
		refresh := func() {
			if resolved.Defined != nil {
				typeName.Names = resolved.Defined.Name.Nodes()
			} else {
				typeName.Names = resolved.RowOf.Name.Nodes()
			}
		}
		refresh()
		declaration.UsedBy(b.By, refresh)
	}
	return resolved
}

// RelationLiteral binds a string that names a sequence.
func (b *Binder) RelationLiteral(node *pg.Node) {
	literal := node.GetAConst().GetSval()
	if literal == nil {
		return
	}
	if sequence := b.Lookup().Sequence(catalog.ParseName(literal.Sval)); sequence != nil {
		refresh := func() { literal.Sval = catalog.RegclassText(sequence.Name) }
		refresh()
		sequence.UsedBy(b.By, refresh)
	}
}

// Function binds a function's signature, and its body if that is SQL rather than a string.
func Function(s *session.Session, function *catalog.Function, statement *pg.CreateFunctionStmt) {
	b := Binder{Session: s, By: function}
	for i := range function.Arguments {
		function.Arguments[i].HeldBy(function)
	}
	for _, node := range statement.Parameters {
		b.signatureType(node.GetFunctionParameter().ArgType)
		b.bind(node.GetFunctionParameter().Defexpr)
	}
	if function.Returns = (catalog.Type{}); statement.ReturnType != nil {
		function.Returns = b.signatureType(statement.ReturnType)
		function.Returns.HeldBy(function)
	}
	b.bind(statement.SqlBody)
}

// signatureType binds a type. The server resolves %TYPE once, so the column may go later.
func (b *Binder) signatureType(typeName *pg.TypeName) catalog.Type {
	if resolved := b.Lookup().TypeOf(typeName); typeName.PctType && resolved.Base != "" {
		typeName.PctType, typeName.Names = false, []*pg.Node{pg.MakeStrNode(resolved.Base)}
		if resolved.Defined != nil {
			typeName.Names = resolved.Defined.Name.Nodes()
		}
		if resolved.Bracketed {
			typeName.ArrayBounds = []*pg.Node{pg.MakeIntNode(-1)}
		}
	}
	return b.typeName(typeName)
}

// NamedBy returns the relation as a node, or the other node if there is no relation.
func NamedBy(relation *pg.RangeVar, other *pg.Node) *pg.Node {
	if relation == nil {
		return other
	}
	return &pg.Node{Node: &pg.Node_RangeVar{RangeVar: relation}}
}

// EmptyQuery returns a SELECT of nothing.
func EmptyQuery() *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE}}}
}
