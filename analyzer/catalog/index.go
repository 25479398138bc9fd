package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// Index returns the named index, or nil.
func (t *Table) Index(name string) *Index {
	return first(t.Indexes, func(index *Index) bool { return index.Name == name })
}

// FullName is the index's name in its table's schema.
func (i *Index) FullName() Name { return Name{i.Table.Name.Schema, i.Name} }

func (i *Index) identify() Dependent { return Dependent{"index", i.Name, i.Table} }

func (i *Index) remove(r *replay) {
	dropEach(r, i.attached)
	if i.Constraint != nil {
		r.drop(i.Constraint)
	}
	if i.Parent != nil && !i.Parent.dropped {
		i.Parent.attached = without(i.Parent.attached, i)
	}
	i.Table.Indexes = without(i.Table.Indexes, i)
	delete(r.indexes, i.FullName())
}

func (r *replay) index(name Name) *Index {
	index := lookUp(r, r.indexes, name)
	if index == nil {
		fail(undefinedObject, "index %q does not exist", name.written())
	}
	return index
}

func (r *replay) indexOn(table *Table, name string) *Index {
	index := table.Index(name)
	if index == nil {
		fail(undefinedObject, "table %q has no index %q", table.Name.String(), name)
	}
	return index
}

func (r *replay) createIndex(statement *pg.IndexStmt) {
	table := r.changing(r.table(relationName(statement.Relation)))
	if statement.Idxname != "" && statement.IfNotExists && r.relationExists(Name{table.Name.Schema, statement.Idxname}) {
		return
	}
	if table.Kind == View || table.Kind == ForeignTable {
		fail(invalidDefinition, "cannot create an index on %s %q", table.Kind, table.Name.String())
	}
	index := &Index{
		Name: statement.Idxname, Table: table, Method: indexMethod(statement.AccessMethod, r.Yugabyte),
		Unique: statement.Unique, NullsNotDistinct: statement.NullsNotDistinct,
		Options: withOptions(nil, statement.Options), Tablespace: cmp.Or(statement.TableSpace, r.tablespace),
		Include: tree.Map(statement.IndexIncludingParams, func(node *pg.Node) string { return node.GetIndexElem().Name }),
	}
	for _, node := range statement.IndexParams {
		index.addKey(node.GetIndexElem())
	}
	if statement.WhereClause != nil {
		index.Predicate = &Expr{statement.WhereClause}
	}
	if index.restates(table.Index(index.Name)) {
		return
	}
	index.columnNames = distinctNames(append(index.columnNames, index.Include...))
	r.layOutIndex(index, statement)
	r.addIndex(index)
	r.settleIndex(index, !statement.Relation.Inh)
}

// restates holds for the index of a key, which tools that print pg_indexes list again after the constraint.
func (i *Index) restates(existing *Index) bool {
	return existing != nil && existing.Constraint != nil && i.Unique && i.Predicate == nil &&
		slices.EqualFunc(i.Keys, existing.Keys, func(a, b IndexKey) bool { return a.Column == b.Column })
}

func (i *Index) addKey(element *pg.IndexElem) {
	key := newKey(element.Name, element.Expr, element.Collation, element.Opclass)
	key.OpclassOptions = withOptions(nil, element.Opclassopts)
	key.setOrder(element.Ordering, element.NullsOrdering)
	i.Keys = append(i.Keys, key)
	i.columnNames = append(i.columnNames, cmp.Or(element.Name, tree.OutputName(element.Expr), "expr"))
}

func (k *IndexKey) setOrder(direction pg.SortByDir, nulls pg.SortByNulls) {
	k.Descending = direction == pg.SortByDir_SORTBY_DESC
	k.NullsFirst = nulls == pg.SortByNulls_SORTBY_NULLS_FIRST || k.Descending && nulls != pg.SortByNulls_SORTBY_NULLS_LAST
}

// newKey reads a key. As on the server, a column in parentheses is just that column.
func newKey(column string, expr *pg.Node, collation, opclass []*pg.Node) IndexKey {
	key := IndexKey{Column: column, Collation: optionalSQL(collation), Opclass: optionalSQL(opclass)}
	if clause := expr.GetCollateClause(); clause != nil {
		expr, key.Collation = clause.Arg, cmp.Or(key.Collation, optionalSQL(clause.Collname))
	}
	if ref := expr.GetColumnRef(); ref != nil {
		key.Column = dotted(ref.Fields).Name
	} else if expr != nil {
		key.Expr = &Expr{expr}
	}
	return key
}

// bindKeys makes keys an object's own, and follows the columns that they name.
func (r *replay) bindKeys(keys []IndexKey, by object, table *Table) []IndexKey {
	keys = slices.Clone(keys)
	b := binder{replay: r, by: by, strict: true}
	for i := range keys {
		if key := &keys[i]; key.Expr != nil {
			key.Expr = b.expression(key.Expr.Node, table)
		} else {
			table.requireColumns([]string{key.Column})
			useColumn(by, table, &key.Column)
		}
	}
	return keys
}

// addIndex binds, names and enlists an index that has been described, with its constraint.
func (r *replay) addIndex(index *Index) {
	table, constraint := index.Table, index.Constraint
	if constraint != nil {
		table.requireRoomFor(constraint.Kind)
	}
	switch {
	case index.Name == "":
		index.Name = r.chooseIndexName(index)
	case r.relationExists(index.FullName()):
		fail(duplicateTable, "relation %q already exists", index.FullName().String())
	case constraint != nil:
		table.requireFreeConstraintName(index.Name)
	}
	// Until it is bound whole, the index must not count as a user of anything.
	index.dropped = true
	table.requireColumns(index.Include)
	index.Keys = r.bindKeys(index.Keys, index, table)
	index.Predicate = (&binder{replay: r, by: index, strict: true}).expression(index.Predicate.node(), table)
	useColumns(index, table, index.Include)
	index.dropped, index.Position = false, r.statement.Position

	r.number(index)
	r.indexes[index.FullName()] = index
	table.Indexes = append(table.Indexes, index)
	if constraint != nil {
		r.backConstraint(index)
	}
}

func (r *replay) chooseIndexName(index *Index) string {
	columns, label := index.nameParts(index.columnNames)
	return chooseName(index.Table.Name, columns, label, func(name Name) bool {
		return r.relationExists(name) || index.Constraint != nil && r.constraintExists(name)
	})
}

// copyIndex builds an index like another under an implicit name.
func (r *replay) copyIndex(table *Table, original *Index) *Index {
	index := &Index{
		Table: table, Method: original.Method, Keys: original.Keys, Include: slices.Clone(original.Include),
		Predicate: original.Predicate, Unique: original.Unique, NullsNotDistinct: original.NullsNotDistinct,
		Options: original.Options, Tablespace: original.Tablespace, columnNames: original.columnNames,
		Unstated: original.Unstated,
	}
	if c := original.Constraint; c != nil {
		index.Constraint = &Constraint{Kind: c.Kind, Deferrable: c.Deferrable, InitiallyDeferred: c.InitiallyDeferred, Temporal: c.Temporal}
	}
	r.addIndex(index)
	return index
}

// sameAs reports whether one index can stand for the other on a partition. Like the
// server, it disregards the direction of keys.
func (i *Index) sameAs(other *Index) bool {
	sameKey := func(a, b IndexKey) bool {
		return a.Column == b.Column && a.Collation == b.Collation && a.Opclass == b.Opclass &&
			a.Operator == b.Operator && a.Expr.SQL() == b.Expr.SQL()
	}
	return i.Method == other.Method && i.Unique == other.Unique && i.NullsNotDistinct == other.NullsNotDistinct &&
		slices.Equal(i.Include, other.Include) && slices.EqualFunc(i.Keys, other.Keys, sameKey) &&
		i.Predicate.SQL() == other.Predicate.SQL()
}

func (r *replay) renameIndex(index *Index, name string) {
	r.changing(index.Table)
	if r.relationExists(Name{index.Table.Name.Schema, name}) {
		fail(duplicateTable, "relation %q already exists", name)
	}
	r.touch(index.Table)
	delete(r.indexes, index.FullName())
	index.Name = name
	r.indexes[index.FullName()] = index
	if index.Constraint != nil {
		r.setConstraintName(index.Constraint, name)
	}
}

func (r *replay) alterIndex(index *Index, command *pg.AlterTableCmd) {
	switch command.Subtype {
	case pg.AlterTableType_AT_AttachPartition:
		r.attachIndex(index, r.index(relationName(command.Def.GetPartitionCmd().Name)))
	case pg.AlterTableType_AT_SetRelOptions:
		index.Options = withOptions(index.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ResetRelOptions:
		index.Options = withoutOptions(index.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_SetTableSpace:
		index.Tablespace = command.Name
	}
}

func (r *replay) cluster(statement *pg.ClusterStmt) {
	if statement.Indexname != "" {
		table := r.table(relationName(statement.Relation))
		table.clusterOn(r.indexOn(table, statement.Indexname))
	}
}

func (t *Table) clusterOn(chosen *Index) {
	for _, index := range t.Indexes {
		index.Clustered = index == chosen
	}
}

var replicaIdentities = map[string]string{"f": "full", "n": "nothing", "i": "index"}

func (r *replay) setReplicaIdentity(table *Table, statement *pg.ReplicaIdentityStmt) {
	var chosen *Index
	if statement.Name != "" {
		chosen = r.indexOn(table, statement.Name)
	}
	table.ReplicaIdentity = replicaIdentities[statement.IdentityType]
	for _, index := range table.Indexes {
		index.ReplicaIdentity = index == chosen
	}
}
