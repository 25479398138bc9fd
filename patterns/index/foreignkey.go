package index

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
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
			checks.delete(a.Table, m.rareRoot(a))
		case access.Update:
			checks.update(a.Table, changedColumns(q, a))
		}
	}
	return checks.scans
}

// rootChildren is how many tables must refer to one for it to count as a root of the schema.
const rootChildren = 3

// rareRoot returns the table that an access deletes from, if it is one whose rows are seldom deleted: a small
// table, or one that much else belongs to and that belongs to nothing itself, such as the tenants or the users.
func (m *model) rareRoot(a *access.Access) *catalog.Table {
	children := map[*catalog.Table]bool{}
	for _, c := range incoming(a.Table) {
		children[c.Table] = true
	}
	belongs := slices.ContainsFunc(a.Table.Constraints, func(c *catalog.Constraint) bool {
		return c.References != nil && c.References != a.Table && a.Table.Column(c.Columns[0]).NotNull
	})
	isRoot := len(children) >= rootChildren && (!belongs || accountsName.MatchString(a.Table.Name.Name))
	if class := m.Sizes.Of(a.Table).Class; class < size.Ordinary || class == size.Ordinary && isRoot {
		return a.Table
	}
	return nil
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

// delete follows the deletion of a parent's rows, which may go back to that of a root that is rarely deleted.
func (k *keyChecks) delete(parent, root *catalog.Table) {
	for _, c := range incoming(parent) {
		// Even a rare delete is too slow if it reads a large table, but removing a whole tenant may take its time.
		rare, child := "", k.model.table(c.Table)
		removesTenant := parent == root && len(c.Columns) == 1 && child.columns[c.Columns[0]].tenant
		if root != nil && (child.size.Class != size.Large || removesTenant) {
			rare = "rows of " + root.Name.String() + " are probably seldom deleted"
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
	t := k.model.table(c.Table)
	s := t.newScan(k.query, &access.Access{Action: access.Delete}, conditions)
	s.constraint, s.rare = c, rare
	k.scans = append(k.scans, s)
	return true
}
