package catalog

import (
	"cmp"
	"slices"

	"schemagen/internal/lists"
)

// OrNil turns a nil pointer into a nil object.
func OrNil[T any, P interface {
	*T
	Object
}](pointer P) Object {
	if pointer == nil {
		return nil
	}
	return pointer
}

// Definition is one entry of a printed schema. One of its fields is set.
type Definition struct {
	Other    *Other
	Type     *UserType
	Sequence *Sequence
	Function *Function
	Server   *Server
	// Table creates a relation with some of its parts. Late adds the parts that depend on objects created after it.
	Table, Late *Parts
}

// Parts is a table with some of the things that belong to it.
type Parts struct {
	Table *Table
	// Derived is set for a partition that a plain PARTITION OF creates exactly. The parts that
	// it gets from its parent are then left out.
	Derived bool
	// Defaults are the columns whose default is included.
	Defaults    []*Column
	Constraints []*Constraint
	// Indexes leaves out those that back constraints.
	Indexes    []*Index
	Triggers   []*Trigger
	Policies   []*Policy
	Rules      []*Rule
	Statistics []*Statistics
}

// parts lists the objects that can be added to a table after it is created.
func (t *Table) parts() []Object {
	var parts []Object
	for _, column := range t.Columns {
		if column.Default != nil {
			parts = append(parts, &column.DefaultObject)
		}
	}
	for _, constraint := range t.Constraints {
		// The server copies a foreign key to partitions by itself, under the same name.
		if constraint.Kind != ForeignKey || constraint.Parent == nil || constraint.Parent.Name != constraint.Name {
			parts = append(parts, constraint)
		}
	}
	for _, index := range t.Indexes {
		if index.Constraint == nil {
			parts = append(parts, index)
		}
	}
	return slices.Concat(parts, AsObjects(t.Triggers), AsObjects(t.Policies), AsObjects(t.Rules),
		AsObjects(t.Statistics))
}

// ordering sorts objects so that each comes after those that it needs.
type ordering struct {
	needs map[Object][]Object
	// placed is false for an object while its dependencies are being placed, and true once it is placed itself.
	placed      map[Object]bool
	late        map[Object]bool
	definitions []Definition
	// lateParts and lateKeys go at the end. Foreign keys are last, since they need unique indexes.
	lateParts, lateKeys []Definition
}

// Definitions returns the objects in an order in which a server can create them. That is the
// order of their creation, except that an object comes after those that it now depends on.
func (c *Catalog) Definitions() []Definition {
	all := slices.Concat(AsObjects(c.Others), AsObjects(c.Types()), AsObjects(c.Sequences()),
		AsObjects(c.Functions), AsObjects(c.Servers), AsObjects(c.Tables()))
	slices.SortStableFunc(all, func(a, b Object) int { return cmp.Compare(a.Info().serial, b.Info().serial) })
	o := ordering{needs: map[Object][]Object{}, placed: map[Object]bool{}, late: map[Object]bool{}}
	for _, used := range all {
		for _, user := range used.Info().Users() {
			o.need(user, used)
		}
		if table, ok := used.(*Table); ok {
			o.needs[table] = append(o.needs[table], AsObjects(table.Parents())...)
		}
	}
	for _, next := range all {
		o.place(next)
	}
	// A partition's own constraint must exist first, so that the server attaches it to the parent's.
	slices.Reverse(o.lateParts)
	slices.SortStableFunc(o.lateKeys,
		func(a, b Definition) int { return cmp.Compare(b.Late.Table.depth(), a.Late.Table.depth()) })
	return slices.Concat(o.definitions, o.lateParts, o.lateKeys)
}

func (t *Table) depth() int {
	if t.PartitionOf == nil {
		return 0
	}
	return t.PartitionOf.depth() + 1
}

// createdBy returns the object whose CREATE statement creates o.
func createdBy(o Object) Object {
	switch o := o.(type) {
	case *Column:
		if o.Composite != nil {
			return o.Composite
		}
		return o.Table
	case *Sequence:
		if o.Implicit() {
			return o.OwnedBy.Table
		}
	case *Constraint:
		if o.Domain != nil {
			return o.Domain
		}
	case *Index:
		if o.Constraint != nil {
			return o.Constraint
		}
	}
	return o
}

func (o *ordering) need(user, used Object) {
	if user, used = createdBy(user), createdBy(used); user != used {
		o.needs[user] = append(o.needs[user], used)
	}
}

func (o *ordering) place(next Object) {
	if _, seen := o.placed[next]; seen || createdBy(next) != next {
		return
	}
	o.placed[next] = false
	for _, needed := range o.needs[next] {
		o.place(needed)
	}
	var definition Definition
	switch next := next.(type) {
	case *Other:
		definition.Other = next
	case *UserType:
		definition.Type = next
	case *Sequence:
		definition.Sequence = next
	case *Function:
		definition.Function = next
	case *Server:
		definition.Server = next
	case *Table:
		definition.Table = o.splitParts(next)
	}
	o.placed[next] = true
	o.definitions = append(o.definitions, definition)
}

// splitParts returns the parts that can be created with a table, and sets the rest aside for the end.
func (o *ordering) splitParts(table *Table) *Parts {
	var now, late, lateKeys []Object
	derived := table.isDerived()
	for _, part := range table.parts() {
		original := originalOf(part)
		o.late[part] = o.late[original] || mustComeLater(part) || !o.prepare(part, table)
		switch key, _ := part.(*Constraint); {
		case o.late[part] && key != nil && key.Kind == ForeignKey:
			lateKeys = append(lateKeys, part)
		case o.late[part]:
			late = append(late, part)
		case original == nil || !derived:
			now = append(now, part)
		}
	}
	if late != nil {
		o.lateParts = append(o.lateParts, Definition{Late: table.withParts(late)})
	}
	if lateKeys != nil {
		o.lateKeys = append(o.lateKeys, Definition{Late: table.withParts(lateKeys)})
	}
	parts := table.withParts(now)
	parts.Derived = derived
	return parts
}

// mustComeLater reports whether a part must be added after its table: an invalid one, which CREATE TABLE or
// ATTACH PARTITION would make valid, or a self-referencing foreign key, whose index may come later.
func mustComeLater(part Object) bool {
	switch part := part.(type) {
	case *Index:
		return part.Invalid
	case *Constraint:
		return part.NotValid || part.Index != nil && part.Index.Invalid || part.References == part.Table
	}
	return false
}

// prepare places the dependencies of a part. It returns false if one of them needs the part's table first.
func (o *ordering) prepare(part Object, table *Table) bool {
	if key, ok := part.(*Constraint); ok && key.References != nil {
		return o.placed[key.References] && (key.Target == nil || !o.late[createdBy(key.Target)])
	}
	for _, needed := range o.needs[part] {
		if needed == Object(table) {
			continue
		}
		if o.waits(needed, map[Object]bool{}) {
			return false
		}
		o.place(needed)
	}
	return true
}

// waits reports whether an object depends, directly or not, on one that is still being placed.
func (o *ordering) waits(needed Object, seen map[Object]bool) bool {
	if placed, started := o.placed[needed]; started || seen[needed] {
		return started && !placed
	}
	seen[needed] = true
	return slices.ContainsFunc(o.needs[needed], func(next Object) bool { return o.waits(next, seen) })
}

// originalOf returns the part of the parent table that a part is a copy of, or nil.
func originalOf(part Object) Object {
	switch part := part.(type) {
	case *Index:
		if part.Parent != nil {
			return createdBy(part.Parent)
		}
	case *Constraint:
		return OrNil(part.Parent)
	case *columnDefault:
		if parent := part.column.Table.PartitionOf; parent != nil && parent.Column(part.column.Name) != nil {
			return &parent.Column(part.column.Name).DefaultObject
		}
	}
	return nil
}

// Parts returns the table with all that belongs to it.
func (t *Table) Parts() *Parts { return t.withParts(t.parts()) }

func (t *Table) withParts(parts []Object) *Parts {
	return &Parts{
		Table:       t,
		Defaults:    lists.Map(OfType[*columnDefault](parts), func(d *columnDefault) *Column { return d.column }),
		Constraints: OfType[*Constraint](parts), Indexes: OfType[*Index](parts), Triggers: OfType[*Trigger](parts),
		Policies: OfType[*Policy](parts), Rules: OfType[*Rule](parts), Statistics: OfType[*Statistics](parts),
	}
}
