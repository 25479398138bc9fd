package catalog

import "slices"

// WithCopies returns the constraint and its copies on partitions and child tables.
func (c *Constraint) WithCopies() []*Constraint {
	all := []*Constraint{c}
	for _, child := range c.Table.Children() {
		for _, copied := range child.Constraints {
			if copied.Parent == c || c.Kind == Check && !c.NoInherit && copied.Name == c.Name {
				all = append(all, copied.WithCopies()...)
			}
		}
	}
	return all
}

// Inheritance records where a column or check comes from. That decides whether dropping the parent's drops it too.
type Inheritance struct {
	// ParentCount counts the parents that have it.
	ParentCount int
	// Local is set where the table also declares it.
	Local bool
}

func (i *Inheritance) Origin() *Inheritance { return i }

// Children returns the table's own partitions or child tables.
func (t *Table) Children() []*Table {
	if t.PartitionKey != nil {
		return t.Partitions
	}
	return t.Heirs
}

// Parents returns the tables that this one is a partition or child table of.
func (t *Table) Parents() []*Table {
	if t.PartitionOf != nil {
		return []*Table{t.PartitionOf}
	}
	return t.Inherits
}

// Family returns the table and all its partitions or child tables at any level, each once, parents first.
func (t *Table) Family() []*Table {
	family := []*Table{t}
	for i := 0; i < len(family); i++ {
		for _, child := range family[i].Children() {
			if len(child.Inherits) < 2 || !slices.Contains(family, child) {
				family = append(family, child)
			}
		}
	}
	return family
}

// FamilyUnless returns the tables that a statement affects: the Family, or with ONLY just the table.
func (t *Table) FamilyUnless(only bool) []*Table {
	if only {
		return []*Table{t}
	}
	return t.Family()
}

func (t *Table) partitionsBy(column string) bool {
	return t.PartitionKey != nil &&
		slices.ContainsFunc(t.PartitionKey.Keys, func(key IndexKey) bool { return key.Column == column })
}

// HasForeignPart reports whether the table, or one of its partitions or child tables at any level, is foreign.
func (t *Table) HasForeignPart() bool {
	return t.Kind == ForeignTable ||
		slices.ContainsFunc(slices.Concat(t.Partitions, t.Heirs), (*Table).HasForeignPart)
}

// Root returns the table at the top of a partition's tree, or the table itself if it is not a partition.
func (t *Table) Root() *Table {
	for t.PartitionOf != nil {
		t = t.PartitionOf
	}
	return t
}

// CopyFor returns the copy of a foreign key that a partition gets. It is not in the catalog yet.
func (c *Constraint) CopyFor(partition *Table) *Constraint {
	copied := *c
	copied.ObjectInfo, copied.Table, copied.Parent = ObjectInfo{}, partition, c
	copied.Columns, copied.SetColumns = slices.Clone(c.Columns), slices.Clone(c.SetColumns)
	copied.ReferencedColumns = slices.Clone(c.ReferencedColumns)
	return &copied
}
