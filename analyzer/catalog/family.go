package catalog

import "slices"

// WithCopies returns the constraint and the copies of it on partitions and heirs.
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

// Inheritance says where a column or check comes from, which decides what a parent's DROP does to it.
type Inheritance struct {
	// ParentCount counts the parents that have it.
	ParentCount int
	// Local is set where the table also declares it.
	Local bool
}

func (i *Inheritance) Origin() *Inheritance { return i }

func (t *Table) Children() []*Table {
	if t.PartitionKey != nil {
		return t.Partitions
	}
	return t.Heirs
}

func (t *Table) Parents() []*Table {
	if t.PartitionOf != nil {
		return []*Table{t.PartitionOf}
	}
	return t.Inherits
}

// Family returns the table and all its partitions or heirs, each once, parents first.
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

func (t *Table) FamilyUnless(only bool) []*Table {
	if only {
		return []*Table{t}
	}
	return t.Family()
}

func (t *Table) partitionsBy(column string) bool {
	return t.PartitionKey != nil && slices.ContainsFunc(t.PartitionKey.Keys, func(key IndexKey) bool { return key.Column == column })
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

// CopyFor returns the copy of a foreign key that a partition gets. It is not in the catalog yet.
func (c *Constraint) CopyFor(partition *Table) *Constraint {
	copied := *c
	copied.ObjectInfo, copied.Table, copied.Parent = ObjectInfo{}, partition, c
	copied.Columns, copied.SetColumns = slices.Clone(c.Columns), slices.Clone(c.SetColumns)
	copied.ReferencedColumns = slices.Clone(c.ReferencedColumns)
	return &copied
}
