package catalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (r *replay) setPartitionKey(table *Table, spec *pg.PartitionSpec) {
	keys := tree.Map(spec.PartParams, func(node *pg.Node) IndexKey {
		element := node.GetPartitionElem()
		return newKey(element.Name, element.Expr, element.Collation, element.Opclass)
	})
	table.PartitionKey = &PartitionKey{
		Strategy: strings.ToLower(strings.TrimPrefix(spec.Strategy.String(), "PARTITION_STRATEGY_")),
		Keys:     r.bindKeys(keys, table, table),
	}
}

func (t *Table) partitionsBy(column string) bool {
	return t.PartitionKey != nil && slices.ContainsFunc(t.PartitionKey.Keys, func(key IndexKey) bool { return key.Column == column })
}

func boundValue(node *pg.Node) string {
	if ref := node.GetColumnRef(); ref != nil {
		return strings.ToUpper(dotted(ref.Fields).Name)
	}
	return (&Expr{node}).SQL()
}

// attach makes a table a partition, with its parent's indexes and foreign keys.
func (r *replay) attach(parent, partition *Table, bound *pg.PartitionBoundSpec) {
	if parent.PartitionKey == nil {
		fail(invalidDefinition, "%q is not partitioned", parent.Name.String())
	}
	if partition.PartitionOf != nil {
		fail(duplicateObject, "%q is already a partition", partition.Name.String())
	}
	r.join(partition, parent)
	for _, column := range partition.Columns {
		column.local = false
	}
	for _, check := range partition.Constraints {
		check.local = check.local && check.inherited == 0
	}
	partition.PartitionOf, parent.Partitions = parent, append(parent.Partitions, partition)
	partition.Bound = &Bound{
		Default: bound.IsDefault, Modulus: int(bound.Modulus), Remainder: int(bound.Remainder),
		From: tree.Map(bound.Lowerdatums, boundValue), To: tree.Map(bound.Upperdatums, boundValue), In: tree.Map(bound.Listdatums, boundValue),
	}
	for _, index := range parent.Indexes {
		r.passIndexDown(index, partition)
	}
	for _, key := range parent.Constraints {
		if key.Kind == ForeignKey {
			r.passForeignKeyDown(key, partition)
		}
	}
}

func (r *replay) detach(parent, partition *Table) {
	if partition.PartitionOf != parent {
		fail(undefinedTable, "%q is not a partition of %q", partition.Name.String(), parent.Name.String())
	}
	r.leave(partition, parent)
	partition.PartitionOf, partition.Bound, parent.Partitions = nil, nil, without(parent.Partitions, partition)
	for _, index := range partition.Indexes {
		if index.Parent != nil {
			index.Parent.attached, index.Parent = without(index.Parent.attached, index), nil
		}
	}
	for _, constraint := range partition.Constraints {
		constraint.Parent = nil
	}
}

// settleIndex finishes a new index. On a partitioned table it is built on every partition,
// or stays invalid until each has attached one.
func (r *replay) settleIndex(index *Index, only bool) {
	if only {
		index.Invalid = len(index.Table.Partitions) > 0
	} else {
		r.spreadIndex(index)
	}
}

func (r *replay) spreadIndex(index *Index) {
	for _, partition := range index.Table.Partitions {
		r.passIndexDown(index, partition)
	}
	index.Invalid = slices.ContainsFunc(index.attached, func(child *Index) bool { return child.Invalid })
}

// passIndexDown adopts a partition's equal index, or builds one.
func (r *replay) passIndexDown(index *Index, partition *Table) {
	if partition.Kind == ForeignTable {
		return
	}
	child := first(partition.Indexes, func(own *Index) bool {
		return own.Parent == nil && !own.Invalid && (index.Constraint == nil || own.Constraint != nil) && own.sameAs(index)
	})
	if child == nil {
		child = r.copyIndex(partition, index)
		r.spreadIndex(child)
	}
	index.adopt(child)
}

func (i *Index) adopt(child *Index) {
	child.Parent, i.attached = i, append(i.attached, child)
	if child.Constraint != nil {
		child.Constraint.Parent = i.Constraint
	}
}

func (r *replay) attachIndex(parent, child *Index) {
	if child.Parent == parent {
		return
	}
	if child.Parent != nil || child.Table.PartitionOf != parent.Table {
		fail(invalidDefinition, "cannot attach index %q as a partition of index %q", child.Name, parent.Name)
	}
	parent.adopt(child)
	for index := parent; index != nil && index.complete(); index = index.Parent {
		index.Invalid = false
	}
}

func (i *Index) complete() bool {
	return len(i.attached) == len(i.Table.Partitions) && !slices.ContainsFunc(i.attached, func(child *Index) bool { return child.Invalid })
}

// rebuildIndexes follows a change of a column's type. The server builds the column's indexes
// again, so they name their columns afresh, and partitions' copies get implicit names.
func (r *replay) rebuildIndexes(column *Column) {
	for _, user := range column.users() {
		index, ok := user.(*Index)
		if !ok || index.Parent != nil {
			continue
		}
		index.columnNames = index.currentColumnNames()
		copies := index.attached
		index.attached = nil
		dropEach(r, copies)
		r.spreadIndex(index)
	}
}

// HasForeignPart reports whether the table, or a partition or heir of it at any level, is foreign.
func (t *Table) HasForeignPart() bool {
	return t.Kind == ForeignTable || slices.ContainsFunc(slices.Concat(t.Partitions, t.Heirs), (*Table).HasForeignPart)
}

// Root is the table at the top of a partition's tree. Any other table is its own.
func (t *Table) Root() *Table {
	for t.PartitionOf != nil {
		t = t.PartitionOf
	}
	return t
}
