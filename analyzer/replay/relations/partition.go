package relations

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/internal/lists"
)

func setPartitionKey(s *session.Session, table *catalog.Table, spec *pg.PartitionSpec) {
	keys := lists.Map(spec.PartParams, func(node *pg.Node) catalog.IndexKey {
		element := node.GetPartitionElem()
		return newKey(element.Name, element.Expr, element.Collation, element.Opclass)
	})
	table.PartitionKey = &catalog.PartitionKey{
		Strategy: strings.ToLower(strings.TrimPrefix(spec.Strategy.String(), "PARTITION_STRATEGY_")),
		Keys:     bindKeys(s, keys, table, table),
	}
}

func boundValue(node *pg.Node) string {
	if ref := node.GetColumnRef(); ref != nil {
		return strings.ToUpper(catalog.DottedName(ref.Fields).Name)
	}
	return (&catalog.Expr{Node: node}).SQL()
}

// attach makes a table a partition, with its parent's indexes and foreign keys.
func attach(s *session.Session, parent, partition *catalog.Table, bound *pg.PartitionBoundSpec) {
	if parent.PartitionKey == nil {
		session.Fail(session.InvalidDefinition, "%q is not partitioned", parent.Name)
	}
	if bound == nil {
		session.Fail(session.InvalidDefinition, "%q is not an index", parent.Name)
	}
	if partition.PartitionOf != nil {
		session.Fail(session.DuplicateObject, "%q is already a partition", partition.Name)
	}
	joinParent(s, partition, parent)
	for _, column := range partition.Columns {
		column.Local = false
	}
	for _, check := range partition.Constraints {
		check.Local = check.Local && check.ParentCount == 0
	}
	partition.PartitionOf, parent.Partitions = parent, append(parent.Partitions, partition)
	partition.Bound = &catalog.Bound{
		Default: bound.IsDefault, Modulus: int(bound.Modulus), Remainder: int(bound.Remainder),
		From: lists.Map(bound.Lowerdatums, boundValue), To: lists.Map(bound.Upperdatums, boundValue),
		In: lists.Map(bound.Listdatums, boundValue),
	}
	for _, index := range parent.Indexes {
		giveIndexTo(s, index, partition)
	}
	for _, key := range parent.Constraints {
		if key.Kind == catalog.ForeignKey {
			giveForeignKeyTo(s, key, partition)
		}
	}
}

func detach(parent, partition *catalog.Table) {
	if partition.PartitionOf != parent {
		session.Fail(session.UndefinedTable, "%q is not a partition of %q", partition.Name, parent.Name)
	}
	leaveParent(partition, parent)
	partition.PartitionOf, partition.Bound, parent.Partitions = nil, nil, lists.Without(parent.Partitions, partition)
	for _, index := range partition.Indexes {
		if index.Parent != nil {
			index.Parent.Partitions, index.Parent = lists.Without(index.Parent.Partitions, index), nil
		}
	}
	for _, constraint := range partition.Constraints {
		constraint.Parent = nil
	}
}

// finishIndex builds a new index on every partition. With ONLY, the index is instead invalid
// until each partition has one attached.
func finishIndex(s *session.Session, index *catalog.Index, only bool) {
	if only {
		index.Invalid = len(index.Table.Partitions) > 0
	} else {
		buildOnPartitions(s, index)
	}
}

func buildOnPartitions(s *session.Session, index *catalog.Index) {
	for _, partition := range index.Table.Partitions {
		giveIndexTo(s, index, partition)
	}
	index.Invalid = slices.ContainsFunc(index.Partitions, func(child *catalog.Index) bool { return child.Invalid })
}

// giveIndexTo attaches a partition's matching index to the parent's, or builds one.
func giveIndexTo(s *session.Session, index *catalog.Index, partition *catalog.Table) {
	if partition.Kind == catalog.ForeignTable {
		return
	}
	child := lists.First(partition.Indexes, func(own *catalog.Index) bool {
		return own.Parent == nil && !own.Invalid && (index.Constraint == nil || own.Constraint != nil) &&
			own.SameAs(index)
	})
	if child == nil {
		child = copyIndex(s, partition, index)
		buildOnPartitions(s, child)
	}
	attachChildIndex(index, child)
}

func attachChildIndex(i *catalog.Index, child *catalog.Index) {
	child.Parent, i.Partitions = i, append(i.Partitions, child)
	if child.Constraint != nil {
		child.Constraint.Parent = i.Constraint
	}
}

func attachIndex(parent, child *catalog.Index) {
	if child.Parent == parent {
		return
	}
	if child.Parent != nil || child.Table.PartitionOf != parent.Table {
		session.Fail(session.InvalidDefinition, "cannot attach index %q as a partition of index %q", child.Name,
			parent.Name)
	}
	attachChildIndex(parent, child)
	for index := parent; index != nil && allPartitionsAttached(index); index = index.Parent {
		index.Invalid = false
	}
}

func allPartitionsAttached(i *catalog.Index) bool {
	return len(i.Partitions) == len(i.Table.Partitions) &&
		!slices.ContainsFunc(i.Partitions, func(child *catalog.Index) bool { return child.Invalid })
}

// rebuildIndexes runs after a column's type has changed. The server rebuilds the column's
// indexes, and chooses new names for their copies on partitions.
func rebuildIndexes(s *session.Session, column *catalog.Column) {
	for _, user := range column.Users() {
		index, ok := user.(*catalog.Index)
		if !ok || index.Parent != nil {
			continue
		}
		index.ColumnNames = index.CurrentColumnNames()
		copies := index.Partitions
		index.Partitions = nil
		catalog.DropEach(s.Catalog, copies)
		buildOnPartitions(s, index)
	}
}
