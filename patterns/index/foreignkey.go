package index

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/parallel"
	"schemagen/patterns/pattern"
)

const foreignKeyID = "foreign-key-index"

// ForeignKey proposes indexes for the lookups that the server makes when a parent row goes or changes key.
var ForeignKey = pattern.Pattern{
	ID:      foreignKeyID,
	Summary: "deletes or key updates of a parent get an index on the referencing columns",
	Verify:  pattern.Verification{ForeignKeyChecks: true},
	Find:    findForeignKey,
}

func findForeignKey(in *pattern.Input) []pattern.Finding {
	m := newModel(in)
	m.addKeyChecks(foreignKeyID)
	return btreeFindings(in, m.choose((*table).btreeCandidates))
}

// addKeyChecks records the scans that foreign keys run on behalf of the workload's writes.
func (m *model) addKeyChecks(patternID string) {
	queries := slices.DeleteFunc(slices.Clone(m.Queries), func(q *access.Query) bool { return q.Ignores(patternID) })
	for _, s := range slices.Concat(parallel.Map(queries, m.keyChecksOf)...) {
		s.table.scans = append(s.table.scans, s)
	}
}

func (m *model) keyChecksOf(q *access.Query) []*scan {
	checks := keyChecks{model: m, query: q}
	for _, a := range q.Accesses {
		switch a.Action {
		case access.Delete:
			checks.delete(a.Table)
		case access.Update:
			checks.update(a.Table, changedColumns(q, a))
		}
	}
	return checks.scans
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
	model *model
	query *access.Query
	seen  map[*catalog.Constraint]bool
	scans []*scan
}

func (k *keyChecks) delete(parent *catalog.Table) {
	for _, c := range incoming(parent) {
		if k.check(c) && c.OnDelete == "cascade" {
			k.delete(c.Table)
		}
	}
}

func (k *keyChecks) update(parent *catalog.Table, columns []string) {
	for _, c := range incoming(parent) {
		changed := slices.ContainsFunc(c.ReferencedColumns, func(column string) bool {
			return slices.Contains(columns, column)
		})
		if changed && k.check(c) && c.OnUpdate == "cascade" {
			k.update(c.Table, c.Columns)
		}
	}
}

// check records a foreign key's lookup, and reports whether it is new.
func (k *keyChecks) check(c *catalog.Constraint) bool {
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
	t := k.model.table(c.Table)
	s := t.newScan(k.query, &access.Access{Action: access.Delete}, conditions)
	s.constraint = c
	k.scans = append(k.scans, s)
	return true
}
