// Package cost estimates what a workload's scans cost with a given set of indexes, and how sure that is.
// docs/cost-model.md explains the figures.
package cost

import (
	"cmp"
	"slices"
	"sync"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/patterns/pattern"
)

const (
	DefaultMinBenefit = 2
	// A column that stands in this many tables, and in this share of them all, names a tenant.
	tenantTables, tenantSpread = 4, 1.0 / 3
	// tenantJoins is the most joins on a tenant's id for each filter that gives it.
	tenantJoins = 5
)

// Model is the advisor's view of the schema. Tables are modelled when first needed.
type Model struct {
	*pattern.Input
	// tables maps a *schema.Table to the func that models it once.
	tables  sync.Map
	tenants map[string]bool
	writes  map[*catalog.Table]writes
}

func NewModel(in *pattern.Input) *Model {
	return &Model{
		Input: in, tenants: tenantColumns(in.Catalog, in.Queries), writes: writesByTable(in.Catalog, in.Queries),
	}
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

// Table is a table with its estimated size, its indexes and the work done on it.
type Table struct {
	*catalog.Table
	Ancestors []*catalog.Table
	Input     *pattern.Input
	managed   catalog.Managed
	Size      size.Table
	Rows      float64
	columns   map[string]*profile
	Usable    []*Index
	Scans     []*Scan
	// ReportJoins are the joins of reports, as the planner could run them if a new index tempted it.
	ReportJoins []*Scan
	// Victims are the scans that a new index could lure into a far slower plan.
	Victims  []victim
	Declined []refusal
	Writes   writes
	// AllowsLongKeys and AllowsMarginal are set while the indexes that such a hazard holds are chosen.
	AllowsLongKeys, AllowsMarginal bool
}

func (m *Model) Table(of *catalog.Table) *Table {
	modelled, known := m.tables.Load(of)
	if !known {
		modelled, _ = m.tables.LoadOrStore(of, sync.OnceValue(func() *Table { return m.newTable(of) }))
	}
	return modelled.(func() *Table)()
}

func (m *Model) newTable(of *catalog.Table) *Table {
	t := &Table{
		Table: of, Ancestors: ancestors(of), Input: m.Input, managed: m.Catalog.Managed(of),
		Size: m.Sizes.Of(of), columns: map[string]*profile{},
	}
	t.Rows = max(t.Size.Rows, 1)
	m.profileColumns(t)
	t.Writes = m.writesTo(t)
	t.Usable = UsableIndexes(m.Input, of)
	return t
}

func (m *Model) profileColumns(t *Table) {
	for _, column := range t.Columns {
		p := profileOfType(&column.Type)
		p.serial = column.Sequence != nil || column.Identity != ""
		p.Tenant = m.tenants[column.Name] && !p.serial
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

func (t *Table) Profile(operand access.Operand) *profile {
	if p := t.columns[operand.Column]; p != nil {
		return p
	}
	return new(profileOfType(operand.Type()))
}

// Indexable is true for a table that is worth indexing here.
func (t *Table) Indexable() bool {
	return (t.Kind == catalog.PlainTable || t.Kind == catalog.MaterializedView) && t.Size.Class != size.Tiny
}

// UsableIndexes are a table's valid indexes. A partitioned table also has any that each
// partition was given by itself.
func UsableIndexes(in *pattern.Input, t *catalog.Table) []*Index {
	var usable []*Index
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
		signature := x.Signature()
		lacks := func(leaf *catalog.Table) bool {
			return !slices.ContainsFunc(leaf.Indexes, func(other *catalog.Index) bool {
				return shapeOf(in, other).Signature() == signature
			})
		}
		if !slices.ContainsFunc(leaves[1:], lacks) {
			usable = append(usable, x)
		}
	}
	return usable
}

func ancestors(t *catalog.Table) []*catalog.Table {
	return reachable(t, func(t *catalog.Table) []*catalog.Table {
		if t.PartitionOf != nil {
			return []*catalog.Table{t.PartitionOf}
		}
		return t.Inherits
	})[1:]
}

// reachable lists a table and all that next leads to, depth first and each once, though inheritance may lead there many
// ways.
func reachable(t *catalog.Table, next func(*catalog.Table) []*catalog.Table) []*catalog.Table {
	var all []*catalog.Table
	seen := map[*catalog.Table]bool{}
	var visit func(*catalog.Table)
	visit = func(t *catalog.Table) {
		if !seen[t] {
			seen[t], all = true, append(all, t)
			for _, other := range next(t) {
				visit(other)
			}
		}
	}
	visit(t)
	return all
}

func (m *Model) MinBenefit() float64 {
	return cmp.Or(m.Settings.Indexes.MinBenefit, DefaultMinBenefit)
}

// refusal says why an index that would serve a query is left out.
type refusal struct {
	Query  *access.Query
	Reason string
}

func (t *Table) Decline(s *Scan, reason string) {
	t.Declined = append(t.Declined, refusal{s.Query, reason})
}

func (t *Table) Keyable(operand access.Operand) bool {
	return t.CanIndex(operand) && t.Profile(operand).sortable(t.Input.Yugabyte) &&
		(t.AllowsLongKeys || !t.MayBeLong(operand))
}

// CanIndex is true for an operand that an index can be built on.
func (t *Table) CanIndex(operand access.Operand) bool {
	if operand.Column == "" && len(operand.Columns) == 0 {
		return false
	}
	// Row-level security keeps a function that is not leakproof out of index conditions.
	if operand.Column == "" && t.RowSecurity && t.ForceRowSecurity {
		return false
	}
	stored := func(name string) bool { c := t.Column(name); return c != nil && !c.Virtual }
	return (operand.Indexable || operand.MayRaise && t.AllowsLongKeys) &&
		(operand.Column == "" || stored(operand.Column)) &&
		!slices.ContainsFunc(operand.Columns, func(name string) bool { return !stored(name) })
}

func (t *Table) CollationOf(operand access.Operand) string {
	if column := t.Column(operand.Column); column != nil && operand.Collation == "" {
		return column.Collation
	}
	return operand.Collation
}

// MayBeLong reports whether a B-tree with this key could refuse a write.
func (t *Table) MayBeLong(key access.Operand) bool {
	if column := t.columns[key.Column]; column != nil {
		return column.mayBeLong
	}
	return t.Input.WhyKeyMayBeLong(t.Table, key) != ""
}

func (t *Table) ExistingIndexes() []*Index {
	return slices.DeleteFunc(slices.Clone(t.Usable), func(x *Index) bool { return x.Existing == nil })
}
