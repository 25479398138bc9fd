package overlap

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// Remainder reports whether schema files are only an incomplete copy of the migrations, such
// as tables written for a code generator without their indexes. The migrations are then the
// schema, and Remainder returns the files reduced to what the migrations do not create.
func Remainder(files, reflected []sqltext.File) (remainder []sqltext.File, isSketch bool) {
	statements := sqltext.Schema(files...)
	sketch, full := catalog.New(), catalog.New()
	replay.Apply(sketch, statements)
	if len(replay.Apply(full, sqltext.Schema(reflected...))) > 0 || !lacks(sketch, full) {
		return nil, false
	}
	for i := range statements {
		addColumnsInstead(&statements[i], full)
	}
	statements = slices.DeleteFunc(statements,
		func(s sqltext.Statement) bool { return s.Data || s.CopyData != "" || repeats(s, sketch, full) })
	refused := map[sqltext.Position]bool{}
	for _, skipped := range replay.Apply(full, statements) {
		refused[skipped.Position] = true
	}
	return rewritten(slices.DeleteFunc(statements,
		func(s sqltext.Statement) bool { return s.Err == nil && refused[s.Position] })), true
}

// lacks reports whether a catalog is missing a table, column, index or constraint that the other has.
func lacks(schema, other *catalog.Catalog) bool {
	return slices.ContainsFunc(other.Tables(), func(table *catalog.Table) bool {
		same := schema.Table(table.Name)
		return same == nil || len(same.Columns) < len(table.Columns) ||
			len(same.Constraints) < len(table.Constraints) || len(same.Triggers) < len(table.Triggers) ||
			slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool { return !hasIndex(same, index) })
	})
}

// hasIndex matches by name or by columns, since the schema files may use other names.
func hasIndex(table *catalog.Table, wanted *catalog.Index) bool {
	return slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return index.Name == wanted.Name ||
			slices.EqualFunc(index.Keys, wanted.Keys, func(a, b catalog.IndexKey) bool { return a.Column == b.Column })
	})
}

// addColumnsInstead replaces the CREATE TABLE of a table that the migrations also create
// with an ALTER TABLE that adds the missing columns.
func addColumnsInstead(statement *sqltext.Statement, full *catalog.Catalog) {
	create := statement.Node.GetCreateStmt()
	table := full.Table(catalog.RelationName(create.GetRelation()))
	if table == nil {
		return
	}
	alter := &pg.AlterTableStmt{Relation: create.Relation, Objtype: pg.ObjectType_OBJECT_TABLE}
	for _, element := range create.TableElts {
		definition := element.GetColumnDef()
		if definition.GetTypeName() != nil && table.Column(definition.Colname) == nil {
			command := &pg.AlterTableCmd{
				Subtype: pg.AlterTableType_AT_AddColumn, Def: element, Behavior: pg.DropBehavior_DROP_RESTRICT,
			}
			alter.Cmds = append(alter.Cmds, &pg.Node{Node: &pg.Node_AlterTableCmd{AlterTableCmd: command}})
		}
	}
	if len(alter.Cmds) > 0 {
		statement.Node = &pg.Node{Node: &pg.Node_AlterTableStmt{AlterTableStmt: alter}}
		statement.Text, statement.Err = tree.Deparse(statement.Node)
	}
}

// repeats reports whether a statement is about an object that the migrations create, and adds no column or index.
func repeats(statement sqltext.Statement, sketch, full *catalog.Catalog) bool {
	switch n := statement.Node.GetNode().(type) {
	case *pg.Node_IndexStmt:
		name := catalog.RelationName(n.IndexStmt.Relation)
		table, sketched := full.Table(name), sketch.Table(name)
		return table != nil && sketched != nil &&
			!slices.ContainsFunc(sketched.Indexes, func(index *catalog.Index) bool {
				return index.Position == statement.Position && !hasIndex(table, index)
			})
	case *pg.Node_AlterTableStmt:
		addsColumn := n.AlterTableStmt.Cmds[0].GetAlterTableCmd().Subtype == pg.AlterTableType_AT_AddColumn
		return !addsColumn && full.Table(catalog.RelationName(n.AlterTableStmt.Relation)) != nil ||
			full.Index(catalog.RelationName(n.AlterTableStmt.Relation)) != nil
	case *pg.Node_CreateFunctionStmt:
		return full.Overloads(catalog.DottedName(n.CreateFunctionStmt.Funcname)) != nil
	case *pg.Node_CreateStmt:
		return full.Table(catalog.RelationName(n.CreateStmt.Relation)) != nil
	case *pg.Node_ViewStmt:
		return full.Table(catalog.RelationName(n.ViewStmt.View)) != nil
	}
	return statement.Node.GetDropStmt() != nil
}

// rewritten turns statements back into files, keeping each on its original line.
func rewritten(statements []sqltext.Statement) []sqltext.File {
	var files []sqltext.File
	var text strings.Builder
	line := 1
	for i, statement := range statements {
		text.WriteString(strings.Repeat("\n", max(statement.Line-line, 0)) + statement.Text + ";")
		line = max(line, statement.Line) + strings.Count(statement.Text, "\n")
		if i+1 == len(statements) || statements[i+1].File != statement.File {
			files, line = append(files, sqltext.File{Path: statement.File, Text: text.String()}), 1
			text.Reset()
		}
	}
	return files
}
