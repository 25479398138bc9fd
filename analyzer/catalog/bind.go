package catalog

import (
	"slices"

	"schemagen/analyzer/tree"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// SQL returns the expression or query as text, with declared objects under their full names.
func (e *Expr) SQL() string {
	if e == nil {
		return ""
	}
	// The tree came from the parser, so it deparses.
	sql, _ := tree.Deparse(e.Node)
	return sql
}

// Operand is SQL in parentheses, unless it needs none anywhere.
func (e *Expr) Operand() string {
	node := e.node()
	call := node.GetFuncCall()
	if node.GetAConst() != nil || node.GetTypeCast() != nil || node.GetSqlvalueFunction() != nil || node.GetAArrayExpr() != nil ||
		call != nil && call.Funcformat != pg.CoercionForm_COERCE_SQL_SYNTAX {
		return e.SQL()
	}
	return "(" + e.SQL() + ")"
}

func (e *Expr) node() *pg.Node {
	if e == nil {
		return nil
	}
	return e.Node
}

// binder resolves the names in a private copy of an expression or query, as the server does
// when it stores one, and arranges for renames to rewrite that copy.
type binder struct {
	*replay
	by object
	// reads holds the relations that a query names, and columns the home table's columns that are named.
	reads   []*Table
	columns []string
	// strict makes an unknown column an error.
	strict bool
	// target is the output column being bound, whose name must outlive a rename.
	target *pg.ResTarget
}

// bind stores an expression over the columns of home, which may be nil.
func (r *replay) bind(node *pg.Node, by object, home *Table) *Expr {
	b := binder{replay: r, by: by}
	return b.expression(node, home)
}

func (b *binder) expression(node *pg.Node, home *Table) *Expr {
	if node == nil {
		return nil
	}
	if b.namesNothing(node) {
		return &Expr{node}
	}
	node = tree.Copy(node)
	in := &scope{}
	if home != nil {
		item := homeItem(home)
		in.add(item)
		// Renames keep the fields that were used, and through them the item, but need no others.
		defer func() { item.fields = nil }()
	}
	b.walk(node, in)
	return &Expr{node}
}

// namesNothing holds for the commonest defaults, which need no copy.
func (b *binder) namesNothing(node *pg.Node) bool {
	if call := node.GetFuncCall(); call != nil {
		return len(call.Args) == 0 && lookUp(b.replay, b.overloads, dotted(call.Funcname)) == nil
	}
	if cast := node.GetTypeCast(); cast != nil {
		_, standard := standardNames[dotted(cast.TypeName.Names).Name]
		return standard && cast.Arg.GetAConst() != nil
	}
	return node.GetAConst() != nil || node.GetSqlvalueFunction() != nil
}

func (b *binder) walk(node *pg.Node, in *scope) {
	if node == nil {
		return
	}
	tree.Walk(node, func(node *pg.Node) bool {
		switch n := node.Node.(type) {
		case *pg.Node_ColumnRef:
			b.columnRef(n.ColumnRef, in)
			return false
		case *pg.Node_SelectStmt:
			b.query(n.SelectStmt, in)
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

func (b *binder) walkAll(nodes []*pg.Node, in *scope) {
	for _, node := range nodes {
		b.walk(node, in)
	}
}

func (b *binder) relation(relation *pg.RangeVar, table *Table) {
	b.reads = including(b.reads, table)
	relation.Catalogname, relation.Schemaname = "", table.Name.Schema
	table.usedBy(b.by, func() {
		if relation.Alias == nil && relation.Relname != table.Name.Name {
			relation.Alias = &pg.Alias{Aliasname: relation.Relname}
		}
		relation.Schemaname, relation.Relname = table.Name.Schema, table.Name.Name
	})
}

func (b *binder) call(call *pg.FuncCall) {
	name := dotted(call.Funcname)
	if function := b.calledFunction(call); function != nil {
		call.Funcname = function.Name.nodes()
		function.usedBy(b.by, func() { call.Funcname = function.Name.nodes() })
	} else if slices.Contains([]string{"nextval", "currval", "setval"}, name.Name) && len(call.Args) > 0 {
		b.relationLiteral(call.Args[0])
	}
}

func (b *binder) cast(cast *pg.TypeCast) {
	if dotted(cast.TypeName.Names).Name == "regclass" {
		b.relationLiteral(cast.Arg)
		return
	}
	resolved := b.typeName(cast.TypeName)
	if label := cast.Arg.GetAConst().GetSval(); label != nil && resolved.Defined != nil {
		resolved.Defined.labelUses = append(resolved.Defined.labelUses, label)
	}
}

// comparedLabels notes the bare constants that are compared with a column of an enum.
func (b *binder) comparedLabels(column, other *pg.Node, in *scope) {
	if column.GetColumnRef() == nil {
		return
	}
	if enum := b.typeOf(column, in).Defined; enum != nil {
		for _, node := range append([]*pg.Node{other}, other.GetList().GetItems()...) {
			if label := node.GetAConst().GetSval(); label != nil {
				enum.labelUses = append(enum.labelUses, label)
			}
		}
	}
}

func (b *binder) typeName(typeName *pg.TypeName) Type {
	resolved := b.resolveType(typeName)
	if declaration := resolved.declaration(); declaration != nil && !typeName.PctType {
		refresh := func() {
			if resolved.Defined != nil {
				typeName.Names = resolved.Defined.Name.nodes()
			} else {
				typeName.Names = resolved.rowOf.Name.nodes()
			}
		}
		refresh()
		declaration.usedBy(b.by, refresh)
	}
	return resolved
}

// relationLiteral binds a string that names a sequence.
func (b *binder) relationLiteral(node *pg.Node) {
	literal := node.GetAConst().GetSval()
	if literal == nil {
		return
	}
	if sequence := lookUp(b.replay, b.sequences, parseName(literal.Sval)); sequence != nil {
		refresh := func() { literal.Sval = regclassText(sequence.Name) }
		refresh()
		sequence.usedBy(b.by, refresh)
	}
}

func (b *binder) columnRef(ref *pg.ColumnRef, in *scope) *field {
	name := dotted(ref.Fields)
	found, certain := in.resolve(name.Schema, name.Name)
	if found == nil {
		if b.strict && certain && name.Name != "tableoid" && name.Name != "" && in.item(name.Name) == nil {
			fail(undefinedColumn, "column %q does not exist", name.Name)
		}
		return nil
	}
	ref.Fields = []*pg.Node{pg.MakeStrNode(name.Name)}
	if in.needsQualifier(found) {
		ref.Fields = Name{found.item.alias, name.Name}.nodes()
		if home := found.item.home; home != nil {
			home.usedBy(b.by, func() { ref.Fields[0] = pg.MakeStrNode(home.Name.Name) })
		}
	}
	if found.item != nil && found.item.home != nil {
		b.columns = including(b.columns, name.Name)
	}
	b.useField(found, ref)
	return found
}

func (b *binder) useField(f *field, ref *pg.ColumnRef) {
	if f.column == nil {
		return
	}
	target := b.target
	f.used = true
	f.column.usedBy(b.by, func() {
		if f.item.wrapped {
			f.item.wrap()
		}
		if f.aliased || f.item.wrapped {
			return
		}
		f.name = f.column.Name
		if target != nil {
			target.Name = tree.TargetName(target)
		}
		ref.Fields[len(ref.Fields)-1] = pg.MakeStrNode(f.column.Name)
	})
}

// useColumns records that an object lists columns by name, and keeps the list current.
func useColumns(by object, table *Table, names []string) {
	for i := range names {
		useColumn(by, table, &names[i])
	}
}

func useColumn(by object, table *Table, name *string) {
	if column := table.Column(*name); column != nil {
		column.usedBy(by, func() { *name = column.Name })
	}
}
