// Package relations replays the DDL for tables, views, indexes and sequences, and for the parts of a table.
package relations

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/internal/lists"
)

func newRelation(s *session.Session, name catalog.Name, kind catalog.Kind) *catalog.Table {
	table := &catalog.Table{
		Name: name, Kind: kind, Position: s.Statement.Position,
	}
	s.Create(table)
	if name.Schema == catalog.TemporarySchema {
		s.Temporary = append(s.Temporary, table)
	}
	return s.Changing(table)
}

// CreateTable works in the server's order, on which implicit names depend. It returns nil
// when the table is already there.
func CreateTable(s *session.Session, statement *pg.CreateStmt, kind catalog.Kind) *catalog.Table {
	name := s.QualifyRelation(statement.Relation)
	if !s.Claim(name, statement.IfNotExists) {
		return nil
	}
	parents := lists.Map(statement.InhRelations, func(node *pg.Node) *catalog.Table { return s.RequireTable(catalog.ObjectName(node)) })
	models := likeModels(s, statement.TableElts)

	table := newRelation(s, name, kind)
	table.Unlogged = statement.Relation.Relpersistence == "u"
	table.DropOnCommit = statement.Oncommit == pg.OnCommitAction_ONCOMMIT_DROP
	table.Tablespace, table.AccessMethod = tablespace(s, statement.Tablespacename), statement.AccessMethod
	if statement.Partbound != nil && statement.Tablespacename == "" {
		table.Tablespace = cmp.Or(parents[0].Tablespace, table.Tablespace)
	}
	if kind == catalog.PlainTable && statement.Partspec == nil {
		table.AccessMethod = cmp.Or(table.AccessMethod, s.AccessMethod)
	}
	table.Options = catalog.WithOptions(nil, statement.Options)
	for _, parent := range parents {
		inheritColumns(s, table, parent)
	}
	constraints := defineColumns(s, table, statement, models)
	addNotNulls(s, table, constraints, true)
	placeTable(s, table)
	if statement.Partspec != nil {
		setPartitionKey(s, table, statement.Partspec)
	}
	if statement.Partbound != nil {
		attach(s, parents[0], table, statement.Partbound)
	} else {
		for _, parent := range parents {
			inherit(s, table, parent)
		}
	}

	for _, constraint := range ofKind(constraints, pg.ConstrType_CONSTR_CHECK) {
		check := addCheck(s, table, constraint, false)
		check.NotValid = check.NotEnforced
	}
	for _, model := range models {
		copyLikeObjects(s, table, model)
	}
	addKeys(s, table, constraints, false)
	for _, constraint := range ofKind(constraints, pg.ConstrType_CONSTR_FOREIGN) {
		addForeignKey(s, table, constraint, false)
	}
	return table
}

// defineColumns adds the columns that a CREATE TABLE lists, and returns its constraints.
func defineColumns(s *session.Session, table *catalog.Table, statement *pg.CreateStmt, models []likeModel) []declared {
	if statement.OfTypename != nil {
		rowType := s.Lookup().TypeOf(statement.OfTypename).Defined
		if table.ColumnsUnknown = rowType == nil; rowType != nil {
			rowType.TypedTables = append(rowType.TypedTables, table)
			rowType.UsedBy(table, nil)
			for _, field := range rowType.Fields {
				copyColumn(s, table, field).Local = true
			}
		}
	}
	var constraints []declared
	for _, element := range statement.TableElts {
		switch n := element.Node.(type) {
		case *pg.Node_ColumnDef:
			declareColumn(s, table, n.ColumnDef)
			constraints = append(constraints, columnConstraints(n.ColumnDef)...)
		case *pg.Node_Constraint:
			constraints = append(constraints, tableConstraint(n.Constraint))
		case *pg.Node_TableLikeClause:
			copyLikeColumns(s, table, models[0])
			models = models[1:]
		}
	}
	// A generated column may name columns that come after it.
	for _, element := range statement.TableElts {
		if definition := element.GetColumnDef(); definition != nil {
			setColumnProperties(s, table.Column(definition.Colname), definition)
		}
	}
	for _, column := range table.Columns {
		bindGenerated(s, column, column.Generated.Tree())
	}
	return constraints
}

// declareColumn adds a column, or merges it with one that the table inherits.
func declareColumn(s *session.Session, table *catalog.Table, definition *pg.ColumnDef) {
	column := table.Column(definition.Colname)
	switch {
	case column == nil && len(table.Columns) >= maxColumns:
		session.Fail("too_many_columns", "tables can have at most %d columns", maxColumns)
	case column == nil:
		newColumn(s, table, definition).Local = true
	case definition.TypeName == nil:
	case column.Local:
		session.Fail(session.DuplicateColumn, "column %q is specified more than once", column.Name)
	default:
		column.Local = true
	}
}

// likeModel is the source of a LIKE clause.
type likeModel struct {
	*catalog.Table
	options uint32
}

// The INCLUDING options of LIKE, as the grammar numbers them.
const (
	likeComments = 1 << iota
	likeCompression
	likeConstraints
	likeDefaults
	likeGenerated
	likeIdentity
	likeIndexes
	likeStatistics
	likeStorage
)

func (m likeModel) includes(option uint32) bool { return m.options&option != 0 }

func likeModels(s *session.Session, elements []*pg.Node) []likeModel {
	var models []likeModel
	for _, element := range elements {
		clause := element.GetTableLikeClause()
		if clause == nil {
			continue
		}
		name := catalog.RelationName(clause.Relation)
		if composite := s.Lookup().Type(name); composite != nil {
			models = append(models, likeModel{Table: &catalog.Table{Columns: composite.Fields}})
		} else {
			models = append(models, likeModel{s.RequireTable(name), clause.Options})
		}
	}
	return models
}

func copyLikeColumns(s *session.Session, table *catalog.Table, model likeModel) {
	table.ColumnsUnknown = table.ColumnsUnknown || model.ColumnsUnknown
	table.Doubts = slices.Concat(table.Doubts, model.Doubts)
	for _, original := range model.Columns {
		column := table.Column(original.Name)
		if column == nil {
			column = copyColumn(s, table, original)
		}
		column.Local = true
		if model.includes(likeDefaults) {
			setDefault(s, column, original.Default.Tree())
		}
		if model.includes(likeGenerated) {
			column.Generated, column.Virtual = original.Generated, original.Virtual
		}
		if model.includes(likeIdentity) && original.Identity != "" && original.Sequence != nil {
			column.Identity = original.Identity
			ownSequence(s, column, nil).Options = original.Sequence.Options
		}
		if model.includes(likeStorage) {
			column.Storage = original.Storage
		}
		if model.includes(likeCompression) {
			column.Compression = original.Compression
		}
		if model.includes(likeComments) {
			column.Comment = original.Comment
		}
	}
}

func copyLikeObjects(s *session.Session, table *catalog.Table, model likeModel) {
	comment := func(text string) string {
		if model.includes(likeComments) {
			return text
		}
		return ""
	}
	for _, original := range model.Constraints {
		if original.Kind == catalog.Check && model.includes(likeConstraints) {
			check := table.Constraint(original.Name)
			if check == nil {
				check = copyCheck(s, table, original)
			}
			check.Local, check.NotValid, check.Comment = true, false, comment(original.Comment)
		}
	}
	for _, original := range model.Indexes {
		if model.includes(likeIndexes) {
			index := copyIndex(s, table, original)
			index.Comment = comment(original.Comment)
			spreadIndex(s, index)
		}
	}
	for _, original := range model.Statistics {
		if model.includes(likeStatistics) {
			addStatistics(s, table, catalog.Name{}, original.Kinds, original.Keys)
		}
	}
}

// maxColumns is the server's own limit.
const maxColumns = 1600
