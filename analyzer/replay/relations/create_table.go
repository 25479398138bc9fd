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

// CreateTable does its steps in the server's order, which decides the names that the server
// chooses. It returns nil if the table already exists.
func CreateTable(s *session.Session, statement *pg.CreateStmt, kind catalog.Kind) *catalog.Table {
	name := s.QualifyRelation(statement.Relation)
	if !s.Claim(name, statement.IfNotExists) {
		return nil
	}
	parents := lists.Map(statement.InhRelations,
		func(node *pg.Node) *catalog.Table { return s.RequireTable(catalog.ObjectName(node)) })
	sources := likeSources(s, statement.TableElts)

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
	constraints := defineColumns(s, table, statement, sources)
	addNotNulls(table, constraints, true)
	setColocation(s, table)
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
	for _, source := range sources {
		copyLikeObjects(s, table, source)
	}
	addKeys(s, table, constraints, false)
	for _, constraint := range ofKind(constraints, pg.ConstrType_CONSTR_FOREIGN) {
		addForeignKey(s, table, constraint, false)
	}
	return table
}

// defineColumns adds the columns that a CREATE TABLE lists, and returns its constraints.
func defineColumns(
	s *session.Session, table *catalog.Table, statement *pg.CreateStmt, sources []likeSource,
) []declared {
	if statement.OfTypename != nil {
		rowType := s.Lookup().TypeOf(statement.OfTypename).Defined
		if table.ColumnsUnknown = rowType == nil; rowType != nil {
			rowType.TypedTables = append(rowType.TypedTables, table)
			rowType.UsedBy(table, nil)
			for _, field := range rowType.Fields {
				copyColumn(table, field).Local = true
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
			copyLikeColumns(s, table, sources[0])
			sources = sources[1:]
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

// likeSource is the source of a LIKE clause.
type likeSource struct {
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

func (m likeSource) includes(option uint32) bool { return m.options&option != 0 }

func likeSources(s *session.Session, elements []*pg.Node) []likeSource {
	var sources []likeSource
	for _, element := range elements {
		clause := element.GetTableLikeClause()
		if clause == nil {
			continue
		}
		name := catalog.RelationName(clause.Relation)
		if composite := s.Lookup().Type(name); composite != nil {
			sources = append(sources, likeSource{Table: &catalog.Table{Columns: composite.Fields}})
		} else {
			sources = append(sources, likeSource{s.RequireTable(name), clause.Options})
		}
	}
	return sources
}

func copyLikeColumns(s *session.Session, table *catalog.Table, source likeSource) {
	table.ColumnsUnknown = table.ColumnsUnknown || source.ColumnsUnknown
	table.Doubts = slices.Concat(table.Doubts, source.Doubts)
	for _, original := range source.Columns {
		column := table.Column(original.Name)
		if column == nil {
			column = copyColumn(table, original)
		}
		column.Local = true
		if source.includes(likeDefaults) {
			setDefault(s, column, original.Default.Tree())
		}
		if source.includes(likeGenerated) {
			column.Generated, column.Virtual = original.Generated, original.Virtual
		}
		if source.includes(likeIdentity) && original.Identity != "" && original.Sequence != nil {
			column.Identity = original.Identity
			createColumnSequence(s, column, nil).Options = original.Sequence.Options
		}
		if source.includes(likeStorage) {
			column.Storage = original.Storage
		}
		if source.includes(likeCompression) {
			column.Compression = original.Compression
		}
		if source.includes(likeComments) {
			column.Comment = original.Comment
		}
	}
}

func copyLikeObjects(s *session.Session, table *catalog.Table, source likeSource) {
	comment := func(text string) string {
		if source.includes(likeComments) {
			return text
		}
		return ""
	}
	for _, original := range source.Constraints {
		if original.Kind == catalog.Check && source.includes(likeConstraints) {
			check := table.Constraint(original.Name)
			if check == nil {
				check = copyCheck(s, table, original)
			}
			check.Local, check.NotValid, check.Comment = true, false, comment(original.Comment)
		}
	}
	for _, original := range source.Indexes {
		if source.includes(likeIndexes) {
			index := copyIndex(s, table, original)
			index.Comment = comment(original.Comment)
			buildOnPartitions(s, index)
		}
	}
	for _, original := range source.Statistics {
		if source.includes(likeStatistics) {
			addStatistics(s, table, catalog.Name{}, original.Kinds, original.Keys)
		}
	}
}

// maxColumns is the server's own limit.
const maxColumns = 1600
