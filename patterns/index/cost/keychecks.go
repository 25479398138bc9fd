package cost

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
)

// AddKeyChecks records the scans that foreign keys run on behalf of the workload's writes.
func (m *Model) AddKeyChecks(patternID string) {
	queries := slices.DeleteFunc(slices.Clone(m.Queries), func(q *access.Query) bool { return q.Ignores(patternID) })
	for _, s := range slices.Concat(parallel.Map(queries, m.keyChecksOf)...) {
		s.Table.Scans = append(s.Table.Scans, s)
	}
}

func (m *Model) keyChecksOf(q *access.Query) []*Scan {
	checks := keyChecks{model: m, query: q}
	for _, a := range q.Accesses {
		switch a.Action {
		case access.Delete:
			checks.delete(a.Table, m.rareRoot(a.Table))
		case access.Update:
			checks.update(a.Table, changedColumns(q, a))
		}
	}
	return checks.scans
}

// hubChildren is how many tables must refer to one for it to count as a hub of the schema.
const hubChildren = 3

// rareRoot returns a table if its rows are probably seldom deleted: a small one, one of settings on which no growing
// table depends, or one that much belongs to and that belongs to nothing itself, such as the tenants or the users.
func (m *Model) rareRoot(t *catalog.Table) *catalog.Table {
	class := func(t *catalog.Table) size.Class { return m.Sizes.Of(t).Class }
	belongs := slices.ContainsFunc(t.Constraints, func(c *catalog.Constraint) bool {
		return c.References != nil && c.References != t && t.Column(c.Columns[0]).NotNull
	})
	isRoot := isHub(t) && (!belongs || accountsName.MatchString(t.Name.Name))
	isSettings := size.HoldsSettings(t) &&
		lists.All(reachable(t, children), func(t *catalog.Table) bool { return class(t) != size.Large })
	if class(t) < size.Ordinary || class(t) == size.Ordinary && (isRoot || isSettings) {
		return t
	}
	return nil
}

func seldomDeleted(t *catalog.Table) string {
	return "rows of " + t.Name.String() + " are probably seldom deleted"
}

func isHub(t *catalog.Table) bool { return len(children(t)) >= hubChildren }

// children returns the tables that refer to a table.
func children(parent *catalog.Table) []*catalog.Table {
	return slices.Compact(lists.Map(incoming(parent), func(c *catalog.Constraint) *catalog.Table { return c.Table }))
}

// incoming returns the foreign keys that guard a table's rows, without partitions' copies of them.
func incoming(parent *catalog.Table) []*catalog.Constraint {
	return slices.DeleteFunc(slices.Clone(parent.ReferencedBy()), func(c *catalog.Constraint) bool {
		return c.NotEnforced || c.Parent != nil
	})
}

// changedColumns leaves out an upsert's conflict columns, which it can only set to what they are.
func changedColumns(q *access.Query, update *access.Access) []string {
	columns := slices.Clone(update.Writes)
	for _, a := range q.Accesses {
		if a.Table == update.Table {
			columns = slices.DeleteFunc(columns, func(column string) bool {
				return slices.Contains(a.Conflict, column)
			})
		}
	}
	return columns
}

// keyChecks follows one query's writes through foreign keys and their cascades.
type keyChecks struct {
	model *Model
	query *access.Query
	seen  map[*catalog.Constraint]bool
	scans []*Scan
}

// delete follows the deletion of a parent's rows, which may go back to that of a root that is rarely deleted.
func (k *keyChecks) delete(parent, root *catalog.Table) {
	for _, c := range incoming(parent) {
		// Even a rare delete is too slow if it reads a large table, but removing a whole tenant may take its time.
		rare, child := "", k.model.Table(c.Table)
		removesTenant := parent == root && len(c.Columns) == 1 && child.columns[c.Columns[0]].Tenant
		if root != nil && (removesTenant || child.Size.Class != size.Large) {
			rare = seldomDeleted(root)
		}
		if k.check(c, rare) && c.OnDelete == "cascade" {
			k.delete(c.Table, root)
		}
	}
}

func (k *keyChecks) update(parent *catalog.Table, columns []string) {
	for _, c := range incoming(parent) {
		changed := slices.ContainsFunc(c.ReferencedColumns, func(column string) bool {
			return slices.Contains(columns, column)
		})
		if changed && k.check(c, "the keys of "+parent.Name.String()+" probably seldom change") &&
			c.OnUpdate == "cascade" {
			k.update(c.Table, c.Columns)
		}
	}
}

// check records a foreign key's lookup, with any sign that it is rare, and reports whether it is new.
func (k *keyChecks) check(c *catalog.Constraint, rare string) bool {
	if k.seen[c] {
		return false
	}
	if k.seen == nil {
		k.seen = map[*catalog.Constraint]bool{}
	}
	k.seen[c] = true
	var conditions []access.Condition
	for _, column := range c.Columns {
		conditions = append(conditions, access.Condition{
			Test: access.Equal, Operand: access.KeyOperand(c.Table, catalog.IndexKey{Column: column}),
			Values: []access.Value{{Kind: access.Joined}},
		})
	}
	t := k.model.Table(c.Table)
	s := t.newScan(k.query, &access.Access{Action: access.Delete}, conditions)
	s.Constraint, s.rare = c, rare
	k.scans = append(k.scans, s)
	return true
}
