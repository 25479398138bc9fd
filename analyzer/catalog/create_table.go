package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (t *Table) identify() Dependent { return Dependent{string(t.Kind), t.Name.String(), t} }

func (t *Table) remove(r *replay) {
	dropEach(r, t.children())
	dropEach(r, t.Constraints)
	dropEach(r, t.Indexes)
	dropEach(r, t.Triggers)
	dropEach(r, t.Policies)
	dropEach(r, t.Rules)
	dropEach(r, t.Statistics)
	dropEach(r, t.Columns)
	for _, parent := range t.parents() {
		parent.Partitions, parent.Heirs = without(parent.Partitions, t), without(parent.Heirs, t)
	}
	delete(r.tables, t.Name)
}

func dropEach[T object](r *replay, objects []T) {
	for _, o := range objects {
		r.drop(o)
	}
}

func (r *replay) newRelation(name Name, kind Kind) *Table {
	table := &Table{
		Name: name, Kind: kind, Position: r.statement.Position,
		Owner: r.role, Grants: r.defaultGrants("tables", name.Schema),
	}
	r.tables[name] = table
	r.number(table)
	if name.Schema == temporarySchema {
		r.temporary = append(r.temporary, table)
	}
	return r.changing(table)
}

// createTable works in the server's order, on which implicit names depend. It returns nil
// when the table is already there.
func (r *replay) createTable(statement *pg.CreateStmt, kind Kind) *Table {
	name := r.placeRelation(statement.Relation)
	if !r.claim(name, statement.IfNotExists) {
		return nil
	}
	parents := tree.Map(statement.InhRelations, func(node *pg.Node) *Table { return r.table(objectName(node)) })
	models := r.likeModels(statement.TableElts)

	table := r.newRelation(name, kind)
	table.Unlogged = statement.Relation.Relpersistence == "u"
	table.dropOnCommit = statement.Oncommit == pg.OnCommitAction_ONCOMMIT_DROP
	table.Tablespace, table.AccessMethod = cmp.Or(statement.Tablespacename, r.tablespace), statement.AccessMethod
	table.Options = withOptions(nil, statement.Options)
	for _, parent := range parents {
		r.inheritColumns(table, parent)
	}
	constraints := r.defineColumns(table, statement, models)
	r.addNotNulls(table, constraints, true)
	r.placeTable(table)
	if statement.Partspec != nil {
		r.setPartitionKey(table, statement.Partspec)
	}
	if statement.Partbound != nil {
		r.attach(parents[0], table, statement.Partbound)
	} else {
		for _, parent := range parents {
			r.inherit(table, parent)
		}
	}

	for _, constraint := range ofKind(constraints, pg.ConstrType_CONSTR_CHECK) {
		check := r.addCheck(table, constraint, false)
		check.NotValid = check.NotEnforced
	}
	for _, model := range models {
		r.copyLikeObjects(table, model)
	}
	r.addKeys(table, constraints, false)
	for _, constraint := range ofKind(constraints, pg.ConstrType_CONSTR_FOREIGN) {
		r.addForeignKey(table, constraint, false)
	}
	return table
}

// defineColumns adds the columns that a CREATE TABLE lists, and returns its constraints.
func (r *replay) defineColumns(table *Table, statement *pg.CreateStmt, models []likeModel) []declared {
	if statement.OfTypename != nil {
		rowType := r.resolveType(statement.OfTypename).Defined
		if table.ColumnsUnknown = rowType == nil; rowType != nil {
			rowType.typedTables = append(rowType.typedTables, table)
			rowType.usedBy(table, nil)
			for _, field := range rowType.Fields {
				r.copyColumn(table, field).local = true
			}
		}
	}
	var constraints []declared
	for _, element := range statement.TableElts {
		switch n := element.Node.(type) {
		case *pg.Node_ColumnDef:
			r.declareColumn(table, n.ColumnDef)
			constraints = append(constraints, columnConstraints(n.ColumnDef)...)
		case *pg.Node_Constraint:
			constraints = append(constraints, tableConstraint(n.Constraint))
		case *pg.Node_TableLikeClause:
			r.copyLikeColumns(table, models[0])
			models = models[1:]
		}
	}
	// A generated column may name columns that come after it.
	for _, element := range statement.TableElts {
		if definition := element.GetColumnDef(); definition != nil {
			r.setColumnProperties(table.Column(definition.Colname), definition)
		}
	}
	for _, column := range table.Columns {
		r.bindGenerated(column, column.Generated.node())
	}
	return constraints
}

// declareColumn adds a column, or merges it with one that the table inherits.
func (r *replay) declareColumn(table *Table, definition *pg.ColumnDef) {
	column := table.Column(definition.Colname)
	switch {
	case column == nil && len(table.Columns) >= maxColumns:
		fail("too_many_columns", "tables can have at most %d columns", maxColumns)
	case column == nil:
		r.newColumn(table, definition).local = true
	case definition.TypeName == nil:
	case column.local:
		fail(duplicateColumn, "column %q is specified more than once", column.Name)
	default:
		column.local = true
	}
}

// likeModel is the source of a LIKE clause.
type likeModel struct {
	*Table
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

func (r *replay) likeModels(elements []*pg.Node) []likeModel {
	var models []likeModel
	for _, element := range elements {
		clause := element.GetTableLikeClause()
		if clause == nil {
			continue
		}
		name := relationName(clause.Relation)
		if composite := lookUp(r, r.types, name); composite != nil {
			models = append(models, likeModel{Table: &Table{Columns: composite.Fields}})
		} else {
			models = append(models, likeModel{r.table(name), clause.Options})
		}
	}
	return models
}

func (r *replay) copyLikeColumns(table *Table, model likeModel) {
	table.ColumnsUnknown = table.ColumnsUnknown || model.ColumnsUnknown
	table.Doubts = slices.Concat(table.Doubts, model.Doubts)
	for _, original := range model.Columns {
		column := table.Column(original.Name)
		if column == nil {
			column = r.copyColumn(table, original)
		}
		column.local = true
		if model.includes(likeDefaults) {
			r.setDefault(column, original.Default.node())
		}
		if model.includes(likeGenerated) {
			column.Generated, column.Virtual = original.Generated, original.Virtual
		}
		if model.includes(likeIdentity) && original.Identity != "" && original.Sequence != nil {
			column.Identity = original.Identity
			r.ownSequence(column, nil).Options = original.Sequence.Options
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

func (r *replay) copyLikeObjects(table *Table, model likeModel) {
	comment := func(text string) string {
		if model.includes(likeComments) {
			return text
		}
		return ""
	}
	for _, original := range model.Constraints {
		if original.Kind == Check && model.includes(likeConstraints) {
			check := table.Constraint(original.Name)
			if check == nil {
				check = r.copyCheck(table, original)
			}
			check.local, check.NotValid, check.Comment = true, false, comment(original.Comment)
		}
	}
	for _, original := range model.Indexes {
		if model.includes(likeIndexes) {
			index := r.copyIndex(table, original)
			index.Comment = comment(original.Comment)
			r.spreadIndex(index)
		}
	}
	for _, original := range model.Statistics {
		if model.includes(likeStatistics) {
			r.addStatistics(table, Name{}, original.Kinds, original.Keys)
		}
	}
}
