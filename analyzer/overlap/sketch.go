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

// Remainder tells whether schema files are only a sketch of the migrations that they reflect, such
// as tables written for a code generator with the indexes left out. The migrations are then the
// schema, and it returns the files cut down to what those do not make.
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
	statements = slices.DeleteFunc(statements, func(s sqltext.Statement) bool { return s.Data || s.CopyData != "" || repeats(s, sketch, full) })
	refused := map[sqltext.Position]bool{}
	for _, skipped := range replay.Apply(full, statements) {
		refused[skipped.Position] = true
	}
	return rewritten(slices.DeleteFunc(statements, func(s sqltext.Statement) bool { return s.Err == nil && refused[s.Position] })), true
}

// lacks reports whether one catalog is without a table, column, index or constraint of the other.
func lacks(schema, other *catalog.Catalog) bool {
	return slices.ContainsFunc(other.Tables(), func(table *catalog.Table) bool {
		twin := schema.Table(table.Name)
		return twin == nil || len(twin.Columns) < len(table.Columns) || len(twin.Constraints) < len(table.Constraints) || len(twin.Triggers) < len(table.Triggers) ||
			slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool { return !hasIndex(twin, index) })
	})
}

// hasIndex goes by name or by columns, since a sketch may have names of its own.
func hasIndex(table *catalog.Table, wanted *catalog.Index) bool {
	return slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return index.Name == wanted.Name || slices.EqualFunc(index.Keys, wanted.Keys, func(a, b catalog.IndexKey) bool { return a.Column == b.Column })
	})
}

// addColumnsInstead turns the CREATE of a table that the migrations make too into the adding of the columns that they lack.
func addColumnsInstead(statement *sqltext.Statement, full *catalog.Catalog) {
	create := statement.Node.GetCreateStmt()
	table := full.Table(catalog.RelationName(create.GetRelation()))
	if table == nil {
		return
	}
	alter := &pg.AlterTableStmt{Relation: create.Relation, Objtype: pg.ObjectType_OBJECT_TABLE}
	for _, element := range create.TableElts {
		if definition := element.GetColumnDef(); definition.GetTypeName() != nil && table.Column(definition.Colname) == nil {
			command := &pg.AlterTableCmd{Subtype: pg.AlterTableType_AT_AddColumn, Def: element, Behavior: pg.DropBehavior_DROP_RESTRICT}
			alter.Cmds = append(alter.Cmds, &pg.Node{Node: &pg.Node_AlterTableCmd{AlterTableCmd: command}})
		}
	}
	if len(alter.Cmds) > 0 {
		statement.Node = &pg.Node{Node: &pg.Node_AlterTableStmt{AlterTableStmt: alter}}
		statement.Text, statement.Err = tree.Deparse(statement.Node)
	}
}

// repeats holds for a statement about something that the migrations make, unless it adds a column or index.
func repeats(statement sqltext.Statement, sketch, full *catalog.Catalog) bool {
	switch n := statement.Node.GetNode().(type) {
	case *pg.Node_IndexStmt:
		table, sketched := full.Table(catalog.RelationName(n.IndexStmt.Relation)), sketch.Table(catalog.RelationName(n.IndexStmt.Relation))
		return table != nil && sketched != nil && !slices.ContainsFunc(sketched.Indexes, func(index *catalog.Index) bool {
			return index.Position == statement.Position && !hasIndex(table, index)
		})
	case *pg.Node_AlterTableStmt:
		addsColumn := n.AlterTableStmt.Cmds[0].GetAlterTableCmd().Subtype == pg.AlterTableType_AT_AddColumn
		return !addsColumn && full.Table(catalog.RelationName(n.AlterTableStmt.Relation)) != nil || full.Index(catalog.RelationName(n.AlterTableStmt.Relation)) != nil
	case *pg.Node_CreateFunctionStmt:
		return full.Overloads(catalog.DottedName(n.CreateFunctionStmt.Funcname)) != nil
	case *pg.Node_CreateStmt:
		return full.Table(catalog.RelationName(n.CreateStmt.Relation)) != nil
	case *pg.Node_ViewStmt:
		return full.Table(catalog.RelationName(n.ViewStmt.View)) != nil
	}
	return statement.Node.GetDropStmt() != nil
}

// rewritten makes files of statements, each on the line where it was.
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
