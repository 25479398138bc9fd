package index

import (
	"slices"
	"sync"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/patterns/pattern"
)

const (
	// A column that stands in this many tables, and in this share of them all, names a tenant.
	tenantTables, tenantSpread = 4, 1.0 / 3
	// tenantJoins is the most joins on a tenant's id for each filter that gives it.
	tenantJoins = 5
)

// model is the advisor's view of the schema. Tables are modelled when first needed.
type model struct {
	*pattern.Input
	// tables maps a *schema.Table to the func that models it once.
	tables  sync.Map
	tenants map[string]bool
	writes  map[*catalog.Table]writes
}

func newModel(in *pattern.Input) *model {
	return &model{Input: in, tenants: tenantColumns(in.Catalog, in.Queries), writes: writesByTable(in.Catalog, in.Queries)}
}

// tenantColumns finds the ids that scope much of the schema, such as tenant_id. They have few values,
// and any other id determines them. An id that queries mostly join on, and seldom give, is that of a central
// table of many rows instead.
func tenantColumns(schema *catalog.Catalog, queries []*access.Query) map[string]bool {
	uses, tables := map[string]int{}, 0
	for _, t := range schema.Tables() {
		if t.Kind != catalog.PlainTable || t.PartitionOf != nil {
			continue
		}
		tables++
		key := t.PrimaryKey()
		for _, column := range t.Columns {
			ownID := key != nil && slices.Contains(key.Columns, column.Name) &&
				(len(key.Columns) == 1 || column.Sequence != nil)
			if !ownID && column.Default == nil &&
				(slices.Contains(idTypes, column.Type.Base) || references(t, column.Name) != nil) {
				uses[column.Name]++
			}
		}
	}
	given, joined := map[string]int{}, map[string]int{}
	for _, q := range queries {
		for _, a := range q.Accesses {
			for _, c := range a.Conditions {
				if !isJoined(c) {
					given[c.Operand.Column]++
				} else if !c.Implied {
					joined[c.Operand.Column]++
				}
			}
		}
	}
	tenants := map[string]bool{}
	for name, count := range uses {
		tenants[name] = count >= tenantTables && float64(count) >= tenantSpread*float64(tables) &&
			joined[name] <= tenantJoins*max(1, given[name])
	}
	return tenants
}

// references returns the table that a column's foreign key points at, or nil.
func references(t *catalog.Table, column string) *catalog.Table {
	for _, constraint := range t.Constraints {
		if constraint.Kind == catalog.ForeignKey && slices.Contains(constraint.Columns, column) {
			return constraint.References
		}
	}
	return nil
}

// table is a table with its estimated size, its indexes and the work done on it.
type table struct {
	*catalog.Table
	ancestors []*catalog.Table
	input     *pattern.Input
	managed   catalog.Managed
	size      size.Table
	rows      float64
	columns   map[string]*profile
	indexes   []*shape
	scans     []*scan
	// reportJoins are the joins of reports, as the planner could run them if a new index tempted it.
	reportJoins []*scan
	// victims are the scans that a new index could lure into a far slower plan.
	victims  []victim
	declined []refusal
	writes   writes
	// allowsLongKeys and allowsMarginal are set while the indexes that such a hazard holds are chosen.
	allowsLongKeys, allowsMarginal bool
}

func (m *model) table(of *catalog.Table) *table {
	modelled, known := m.tables.Load(of)
	if !known {
		modelled, _ = m.tables.LoadOrStore(of, sync.OnceValue(func() *table { return m.newTable(of) }))
	}
	return modelled.(func() *table)()
}

func (m *model) newTable(of *catalog.Table) *table {
	t := &table{
		Table: of, ancestors: ancestors(of), input: m.Input, managed: m.Catalog.Managed(of),
		size: m.Sizes.Of(of), columns: map[string]*profile{},
	}
	t.rows = max(t.size.Rows, 1)
	m.profileColumns(t)
	t.writes = m.writesTo(t)
	t.indexes = usableIndexes(m.Input, of)
	return t
}

func (m *model) profileColumns(t *table) {
	for _, column := range t.Columns {
		p := profileOfType(&column.Type)
		p.serial = column.Sequence != nil || column.Identity != ""
		p.tenant = m.tenants[column.Name] && !p.serial
		p.reference = p.reference || references(t.Table, column.Name) != nil
		p.mayBeLong = m.WhyColumnMayBeLong(t.Table, column.Name) != ""
		t.columns[column.Name] = &p
	}
	for _, constraint := range t.Constraints {
		if constraint.Kind != catalog.Check || constraint.NotEnforced {
			continue
		}
		for _, condition := range m.Filters.Of(t.Table, constraint.Check) {
			if p := t.columns[condition.Operand.Column]; p != nil && condition.Test == access.In {
				p.limitTo(condition.Values, !constraint.NotValid)
			}
		}
	}
	for name, p := range t.columns {
		if measured, ok := m.Stats[t.Name].Columns[name]; ok {
			p.measure(measured)
		}
	}
}

func (t *table) profile(operand access.Operand) *profile {
	if p := t.columns[operand.Column]; p != nil {
		return p
	}
	return new(profileOfType(operand.Type()))
}

// indexable is true for a table that is worth indexing here.
func (t *table) indexable() bool {
	return (t.Kind == catalog.PlainTable || t.Kind == catalog.MaterializedView) && t.size.Class != size.Tiny
}

// usableIndexes are a table's valid indexes. A partitioned table also has any that each
// partition was given by itself.
func usableIndexes(in *pattern.Input, t *catalog.Table) []*shape {
	var usable []*shape
	for _, index := range t.Indexes {
		if !index.Invalid {
			usable = append(usable, shapeOf(in, index))
		}
	}
	if t.PartitionKey == nil {
		return usable
	}
	leaves := pattern.LocalLeaves(t)
	if len(leaves) == 0 {
		return usable
	}
	for _, index := range leaves[0].Indexes {
		top := index
		for top.Parent != nil {
			top = top.Parent
		}
		if top.Table == t && !top.Invalid { // Already listed.
			continue
		}
		x := shapeOf(in, index)
		signature := x.signature()
		lacks := func(leaf *catalog.Table) bool {
			return !slices.ContainsFunc(leaf.Indexes, func(other *catalog.Index) bool {
				return shapeOf(in, other).signature() == signature
			})
		}
		if !slices.ContainsFunc(leaves[1:], lacks) {
			usable = append(usable, x)
		}
	}
	return usable
}
