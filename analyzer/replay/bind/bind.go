// Package bind resolves the names in stored expressions and queries.
package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Binder resolves the names in a private copy of an expression or query, as the server does
// when it stores one, and arranges for renames to rewrite that copy.
type Binder struct {
	*session.Session
	By catalog.Object
	// Reads holds the relations that a query names, and columns the home table's columns that are named.
	Reads   []*catalog.Table
	Columns []string
	// Strict makes an unknown column an error.
	Strict bool
	// target is the output column being bound, whose name must outlive a rename.
	target *pg.ResTarget
}

// Expression stores an expression over the columns of home, which may be nil.
func Expression(s *session.Session, node *pg.Node, by catalog.Object, home *catalog.Table) *catalog.Expr {
	b := Binder{Session: s, By: by}
	return b.Expression(node, home)
}

func (b *Binder) Expression(node *pg.Node, home *catalog.Table) *catalog.Expr {
	if node == nil {
		return nil
	}
	if b.namesNothing(node) {
		return &catalog.Expr{Node: node}
	}
	node = tree.Copy(node)
	in := &scope{}
	if home != nil {
		item := homeItem(home)
		in.add(item)
		// Renames keep the fields that were used, and through them the item, but need no others.
		defer func() { item.Fields = nil }()
	}
	b.Walk(node, in)
	return &catalog.Expr{Node: node}
}

// namesNothing holds for the commonest defaults, which need no copy.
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

func (b *Binder) Walk(node *pg.Node, in *scope) {
	if node == nil {
		return
	}
	tree.Walk(node, func(node *pg.Node) bool {
		switch n := node.Node.(type) {
		case *pg.Node_ColumnRef:
			b.columnRef(n.ColumnRef, in)
			return false
		case *pg.Node_SelectStmt:
			b.Query(n.SelectStmt, in)
			return false
		case *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt:
			b.write(node, in)
			return false
		case *pg.Node_FuncCall:
			b.call(n.FuncCall)
		case *pg.Node_TypeCast:
			b.cast(n.TypeCast)
		case *pg.Node_AExpr:
			b.comparedLabels(n.AExpr.Lexpr, n.AExpr.Rexpr, in)
			b.comparedLabels(n.AExpr.Rexpr, n.AExpr.Lexpr, in)
		}
		return true
	})
}

func (b *Binder) WalkAll(nodes []*pg.Node, in *scope) {
	for _, node := range nodes {
		b.Walk(node, in)
	}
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
func (b *Binder) comparedLabels(column, other *pg.Node, in *scope) {
	if column.GetColumnRef() == nil {
		return
	}
	if enum := b.typeOf(column, in).Defined; enum != nil {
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

func (b *Binder) columnRef(ref *pg.ColumnRef, in *scope) *field {
	name := catalog.DottedName(ref.Fields)
	found, certain := in.resolve(name.Schema, name.Name)
	if found == nil {
		if b.Strict && certain && name.Name != "tableoid" && name.Name != "" && in.item(name.Name) == nil {
			session.Fail(session.UndefinedColumn, "column %q does not exist", name.Name)
		}
		return nil
	}
	ref.Fields = []*pg.Node{pg.MakeStrNode(name.Name)}
	if in.needsQualifier(found) {
		ref.Fields = catalog.Name{Schema: found.item.alias, Name: name.Name}.Nodes()
		if home := found.item.home; home != nil {
			home.UsedBy(b.By, func() { ref.Fields[0] = pg.MakeStrNode(home.Name.Name) })
		}
	}
	if found.item != nil && found.item.home != nil {
		b.Columns = lists.With(b.Columns, name.Name)
	}
	b.useField(found, ref)
	return found
}

func (b *Binder) useField(f *field, ref *pg.ColumnRef) {
	if f.column == nil {
		return
	}
	target := b.target
	f.used = true
	f.column.UsedBy(b.By, func() {
		if f.item.wrapped {
			f.item.wrap()
		}
		if f.aliased || f.item.wrapped {
			return
		}
		f.Name = f.column.Name
		if target != nil {
			target.Name = tree.TargetName(target)
		}
		ref.Fields[len(ref.Fields)-1] = pg.MakeStrNode(f.column.Name)
	})
}

func Function(s *session.Session, function *catalog.Function, statement *pg.CreateFunctionStmt) {
	b := Binder{Session: s, By: function}
	for i := range function.Arguments {
		function.Arguments[i].HeldBy(function)
	}
	for _, node := range statement.Parameters {
		b.signatureType(node.GetFunctionParameter().ArgType)
		b.Walk(node.GetFunctionParameter().Defexpr, &scope{})
	}
	if function.Returns = (catalog.Type{}); statement.ReturnType != nil {
		function.Returns = b.signatureType(statement.ReturnType)
		function.Returns.HeldBy(function)
	}
	b.Walk(statement.SqlBody, &scope{open: true})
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

func NamedBy(relation *pg.RangeVar, other *pg.Node) *pg.Node {
	if relation == nil {
		return other
	}
	return &pg.Node{Node: &pg.Node_RangeVar{RangeVar: relation}}
}

// OldAndNew is what a trigger's condition or a rule can name.
func OldAndNew(table *catalog.Table) *scope {
	return &scope{items: []*fromItem{tableItem(table, "old"), tableItem(table, "new")}, open: true}
}

func EmptyQuery() *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE}}}
}
