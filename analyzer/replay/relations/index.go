package relations

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func requireIndex(s *session.Session, name catalog.Name) *catalog.Index {
	index := s.Lookup().Index(name)
	if index == nil {
		session.Fail(session.UndefinedObject, "index %q does not exist", name.Written())
	}
	return index
}

func requireIndexOn(table *catalog.Table, name string) *catalog.Index {
	index := table.Index(name)
	if index == nil {
		session.Fail(session.UndefinedObject, "table %q has no index %q", table.Name, name)
	}
	return index
}

func CreateIndex(s *session.Session, statement *pg.IndexStmt) {
	table := s.RequireNamed(statement.Relation)
	if statement.Idxname != "" && statement.IfNotExists && s.RelationExists(table.Name.Sibling(statement.Idxname)) {
		return
	}
	if s.Changing(table); table.Kind == catalog.View || table.Kind == catalog.ForeignTable {
		session.Fail(session.InvalidDefinition, "cannot create an index on %s %q", table.Kind, table.Name)
	}
	index := &catalog.Index{
		Name: statement.Idxname, Table: table, Method: indexMethod(statement.AccessMethod, s.Yugabyte),
		Unique: statement.Unique, NullsNotDistinct: statement.NullsNotDistinct,
		Options: catalog.WithOptions(nil, statement.Options), Tablespace: tablespace(s, statement.TableSpace),
		Include: lists.Map(statement.IndexIncludingParams,
			func(node *pg.Node) string { return node.GetIndexElem().Name }),
	}
	// TimescaleDB's options say how to build the index, and are not stored.
	index.Options = slices.DeleteFunc(index.Options, func(option catalog.Option) bool {
		return strings.HasSuffix(option.Name, ".transaction_per_chunk")
	})
	for _, node := range statement.IndexParams {
		addKey(index, node.GetIndexElem())
	}
	if statement.WhereClause != nil {
		index.Predicate = &catalog.Expr{Node: statement.WhereClause}
	}
	if repeatsKeyIndex(index, table.Index(index.Name)) {
		return
	}
	index.ColumnNames = catalog.DistinctNames(append(index.ColumnNames, index.Include...))
	shardIndex(s, index, statement)
	addIndex(s, index)
	finishIndex(s, index, !statement.Relation.Inh)
}

// repeatsKeyIndex reports whether CREATE INDEX repeats a constraint's index, as tools that print pg_indexes do.
func repeatsKeyIndex(i *catalog.Index, existing *catalog.Index) bool {
	return existing != nil && existing.Constraint != nil && i.Unique && i.Predicate == nil &&
		slices.EqualFunc(i.Keys, existing.Keys, func(a, b catalog.IndexKey) bool { return a.Column == b.Column })
}

func addKey(i *catalog.Index, element *pg.IndexElem) {
	key := newKey(element.Name, element.Expr, element.Collation, element.Opclass)
	key.OpclassOptions = catalog.WithOptions(nil, element.Opclassopts)
	setOrder(&key, element.Ordering, element.NullsOrdering)
	i.Keys = append(i.Keys, key)
	i.ColumnNames = append(i.ColumnNames, cmp.Or(element.Name, tree.OutputName(element.Expr), "expr"))
}

func setOrder(k *catalog.IndexKey, direction pg.SortByDir, nulls pg.SortByNulls) {
	k.Descending = direction == pg.SortByDir_SORTBY_DESC
	k.NullsFirst = nulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		k.Descending && nulls != pg.SortByNulls_SORTBY_NULLS_LAST
}

// newKey reads a key. As on the server, a column in parentheses is just that column.
func newKey(column string, expr *pg.Node, collation, opclass []*pg.Node) catalog.IndexKey {
	key := catalog.IndexKey{
		Column: column, Collation: catalog.OptionalSQL(collation), Opclass: catalog.OptionalSQL(opclass),
	}
	if clause := expr.GetCollateClause(); clause != nil {
		expr, key.Collation = clause.Arg, cmp.Or(key.Collation, catalog.OptionalSQL(clause.Collname))
	}
	if ref := expr.GetColumnRef(); ref != nil {
		key.Column = catalog.DottedName(ref.Fields).Name
	} else if expr != nil {
		key.Expr = &catalog.Expr{Node: expr}
	}
	return key
}

// bindKeys copies keys for an object, and records its dependencies on the columns that they name.
func bindKeys(s *session.Session, keys []catalog.IndexKey, by catalog.Object, table *catalog.Table) []catalog.IndexKey {
	keys = slices.Clone(keys)
	b := bind.Binder{Session: s, By: by, Strict: true}
	for i := range keys {
		if key := &keys[i]; key.Expr != nil {
			b.Result = nil
			if key.Expr = b.Expression(key.Expr.Node, table); b.Result != nil && b.Result.Type != nil {
				key.Type = *b.Result.Type
			}
		} else {
			requireColumns(table, []string{key.Column})
			catalog.UseColumn(by, table, &key.Column)
		}
	}
	return keys
}

// addIndex binds a new index, gives it a name if it has none, and adds it to the catalog with its constraint.
func addIndex(s *session.Session, index *catalog.Index) {
	table, constraint := index.Table, index.Constraint
	if constraint != nil {
		refuseSecondPrimaryKey(table, constraint.Kind)
	}
	switch {
	case index.Name == "":
		index.Name = chooseIndexName(s, index)
	case s.RelationExists(index.FullName()):
		session.Fail(session.DuplicateTable, "relation %q already exists", index.FullName())
	case constraint != nil:
		requireFreeConstraintName(table, index.Name)
	}
	// The index counts as dropped until it is bound, so that a failure leaves no dependencies behind.
	index.Dropped = true
	requireColumns(table, index.Include)
	index.Keys = bindKeys(s, index.Keys, index, table)
	index.Predicate = (&bind.Binder{Session: s, By: index, Strict: true}).Expression(index.Predicate.Tree(), table)
	catalog.UseColumns(index, table, index.Include)
	index.Dropped, index.Position = false, s.Statement.Position

	s.Add(index)
	if constraint != nil {
		addOwningConstraint(s, index)
	}
}

func chooseIndexName(s *session.Session, index *catalog.Index) string {
	columns, label := index.NameParts(index.ColumnNames)
	return ChooseName(index.Table.Name, columns, label, func(name catalog.Name) bool {
		return s.RelationExists(name) || index.Constraint != nil && s.ConstraintExists(name)
	})
}

// copyIndex adds a copy of an index to a table, under the name that the server would choose.
func copyIndex(s *session.Session, table *catalog.Table, original *catalog.Index) *catalog.Index {
	index := &catalog.Index{
		Table: table, Method: original.Method, Keys: original.Keys, Include: slices.Clone(original.Include),
		Predicate: original.Predicate, Unique: original.Unique, NullsNotDistinct: original.NullsNotDistinct,
		Options: original.Options, Tablespace: original.Tablespace, ColumnNames: original.ColumnNames,
		Unstated: original.Unstated,
	}
	if c := original.Constraint; c != nil {
		index.Constraint = &catalog.Constraint{
			Kind: c.Kind, Deferrable: c.Deferrable, InitiallyDeferred: c.InitiallyDeferred, Temporal: c.Temporal,
		}
	}
	addIndex(s, index)
	return index
}

func alterIndex(s *session.Session, index *catalog.Index, command *pg.AlterTableCmd) {
	switch command.Subtype {
	case pg.AlterTableType_AT_AttachPartition:
		attachIndex(index, requireIndex(s, catalog.RelationName(command.Def.GetPartitionCmd().Name)))
	case pg.AlterTableType_AT_SetRelOptions:
		index.Options = catalog.WithOptions(index.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ResetRelOptions:
		index.Options = catalog.WithoutOptions(index.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_SetTableSpace:
		index.Tablespace = tablespace(s, command.Name)
	}
}

func ClusterTable(s *session.Session, statement *pg.ClusterStmt) {
	if statement.Indexname != "" {
		table := s.RequireNamed(statement.Relation)
		clusterOn(table, requireIndexOn(table, statement.Indexname))
	}
}

func clusterOn(t *catalog.Table, chosen *catalog.Index) {
	for _, index := range t.Indexes {
		index.Clustered = index == chosen
	}
}

var replicaIdentities = map[string]string{"f": "full", "n": "nothing", "i": "index"}

func setReplicaIdentity(s *session.Session, table *catalog.Table, statement *pg.ReplicaIdentityStmt) {
	var chosen *catalog.Index
	if statement.Name != "" {
		chosen = requireIndexOn(table, statement.Name)
	}
	table.ReplicaIdentity = replicaIdentities[statement.IdentityType]
	// YugabyteDB's own default is CHANGE, which is parsed as DEFAULT and marked as YSQL.
	if table.ReplicaIdentity == "" && s.Yugabyte && !s.Statement.Lifted.YSQL {
		table.ReplicaIdentity = "default"
	}
	for _, index := range table.Indexes {
		index.ReplicaIdentity = index == chosen
	}
}

// ChooseName picks a name as the server does, numbering the suffix until the name is free in the table's schema.
func ChooseName(table catalog.Name, columns []string, label string, taken func(catalog.Name) bool) string {
	name := catalog.ImplicitName(table.Name, columns, label)
	for n := 1; taken(table.Sibling(name)); n++ {
		name = catalog.ImplicitName(table.Name, columns, label+strconv.Itoa(n))
	}
	return name
}
