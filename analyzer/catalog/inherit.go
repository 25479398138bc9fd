package catalog

import "slices"

// inheritance says where a column or check comes from, which decides what a parent's DROP does to it.
type inheritance struct {
	// inherited counts the parents that have it.
	inherited int
	// local is set where the table also declares it.
	local bool
}

func (i *inheritance) origin() *inheritance { return i }

func (t *Table) children() []*Table {
	if t.PartitionKey != nil {
		return t.Partitions
	}
	return t.Heirs
}

func (t *Table) parents() []*Table {
	if t.PartitionOf != nil {
		return []*Table{t.PartitionOf}
	}
	return t.Inherits
}

// Family returns the table and all its partitions or heirs, each once, parents first.
func (t *Table) Family() []*Table {
	family := []*Table{t}
	for i := 0; i < len(family); i++ {
		for _, child := range family[i].children() {
			if len(child.Inherits) < 2 || !slices.Contains(family, child) {
				family = append(family, child)
			}
		}
	}
	return family
}

func (t *Table) familyUnless(only bool) []*Table {
	if only {
		return []*Table{t}
	}
	return t.Family()
}

// inheritColumns gives a new table its parent's columns.
func (r *replay) inheritColumns(table, parent *Table) {
	table.ColumnsUnknown = table.ColumnsUnknown || parent.ColumnsUnknown
	table.Doubts = slices.Concat(table.Doubts, parent.Doubts)
	for _, original := range parent.Columns {
		if column := table.Column(original.Name); column != nil {
			column.NotNull = column.NotNull || original.NotNull
			if column.Default == nil {
				r.setDefault(column, original.Default.node())
			}
		} else {
			// Joining the parent does the counting.
			r.inheritColumn(table, original).inherited = 0
		}
	}
}

func (r *replay) inheritColumn(table *Table, original *Column) *Column {
	r.touch(table)
	column := r.copyColumn(table, original)
	column.inherited = 1
	column.Generated, column.Virtual = original.Generated, original.Virtual
	column.Storage, column.Compression = original.Storage, original.Compression
	r.setDefault(column, original.Default.node())
	return column
}

func (r *replay) inherit(table, parent *Table) {
	r.join(table, parent)
	table.Inherits, parent.Heirs = append(table.Inherits, parent), append(parent.Heirs, table)
}

// join counts a parent's columns and checks as inherited, copying the checks that a new table lacks.
func (r *replay) join(table, parent *Table) {
	if slices.Contains(table.Family(), parent) || slices.Contains(table.parents(), parent) {
		fail(duplicateTable, "%q cannot inherit from %q again, or in a circle", table.Name.String(), parent.Name.String())
	}
	r.touch(table)
	for _, original := range parent.Columns {
		if !table.ColumnsUnknown {
			table.column(original.Name).inherited++
		}
	}
	for _, original := range parent.Constraints {
		if original.Kind != Check || original.NoInherit {
			continue
		}
		check := table.Constraint(original.Name)
		if check == nil {
			check = r.copyCheck(table, original)
			check.NotValid = false
		}
		check.inherited++
		check.Parent = original
	}
}

// leave undoes join.
func (r *replay) leave(table, parent *Table) {
	r.touch(table)
	release := func(origin *inheritance) {
		origin.inherited = max(origin.inherited-1, 0)
		origin.local = origin.local || origin.inherited == 0
	}
	for _, original := range parent.Columns {
		if column := table.Column(original.Name); column != nil {
			release(column.origin())
		}
	}
	for _, original := range parent.Constraints {
		if check := table.Constraint(original.Name); check != nil && original.Kind == Check && !original.NoInherit {
			if release(check.origin()); check.inherited == 0 {
				check.Parent = nil
			}
		}
	}
}

func (r *replay) disinherit(table, parent *Table) {
	if !slices.Contains(table.Inherits, parent) {
		fail(undefinedTable, "%q is not a parent of %q", parent.Name.String(), table.Name.String())
	}
	r.leave(table, parent)
	table.Inherits, parent.Heirs = without(table.Inherits, parent), without(parent.Heirs, table)
}

// inheritable is a column or a check.
type inheritable interface {
	comparable
	object
	origin() *inheritance
}

// releaseCopies prepares to drop a column or check. It returns that and the copies that go
// with it; those that a child declares too, or has from another parent, stay.
func releaseCopies[T inheritable](original T, table *Table, only bool, copyIn func(*Table) T) []object {
	var none T
	going := []object{original}
	for _, child := range table.children() {
		copied := copyIn(child)
		if copied == none {
			continue
		}
		origin := copied.origin()
		if !only && origin.inherited == 1 && !origin.local {
			going = append(going, releaseCopies(copied, child, false, copyIn)...)
			continue
		}
		origin.inherited--
		origin.local = origin.local || only
	}
	return going
}
