package primarykey

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// changeKey is the finding for a new key on YugabyteDB, or advice that says what stands in its way.
func (t *table) changeKey(c *choice) []pattern.Finding {
	finding := pattern.Finding{
		Table: t.Name, Subject: "key", Title: "change " + t.Name.Name + " primary key",
		Message: fmt.Sprintf("Change the primary key of %s from %s to %s", t.Name, t.key, c.key),
		Reason:  c.reason, Benefit: c.benefit, Queries: served(c.helped, c.inserts...),
	}
	if t.key == nil {
		finding.Message = fmt.Sprintf("Give %s the primary key %s", t.Name, c.key)
	}
	if obstacle := t.obstacle(); obstacle != "" {
		finding.Message = fmt.Sprintf("The primary key of %s should be %s, but %s", t.Name, c.key, obstacle)
		return []pattern.Finding{finding}
	}
	finding.Hazards = []pattern.Hazard{pattern.RewritesTable, pattern.BlocksWrites}
	costs := []string{t.rewriteCost()}
	if len(c.key) > len(t.key) && t.key != nil {
		finding.Changes = append(finding.Changes, t.in.BuildIndex(t.Table, templates.Index{Unique: true, Keys: t.coolest(t.key).spec()}))
		costs = append(costs, "A unique index keeps "+strings.Join(t.key.columns(), ", ")+" unique, at one more write for each insert.")
	}
	if len(c.lost) > 0 {
		kept := t.orderedIndex(t.key, c.lost)
		finding.Changes, costs = append(finding.Changes, kept.change), append(costs, "An index takes over the reads that need the old order. "+kept.cost)
		finding.Queries = mergeServed(finding.Queries, kept.queries)
	}
	if t.Split != "" && (t.key.hashed() == 0 || c.key.hashed() == 0) {
		costs = append(costs, "The table's SPLIT clause does not carry over.")
	}
	finding.Changes, finding.Cost = append(finding.Changes, t.rewrite(c.key)), strings.TrimSpace(strings.Join(costs, " "))
	return []pattern.Finding{finding}
}

func mergeServed(queries, more []pattern.Served) []pattern.Served {
	queries = slices.DeleteFunc(queries, func(a pattern.Served) bool {
		return slices.ContainsFunc(more, func(b pattern.Served) bool { return a.Query == b.Query })
	})
	return append(queries, more...)
}

// coolest returns a unique key's layout, hashed unless some read needs its order.
func (t *table) coolest(key layout) layout {
	if t.isHot(key) && !slices.ContainsFunc(t.reads, func(r *read) bool { return r.sweeps(key[0].Column) }) {
		return key.hashing(1)
	}
	return key
}

func (t *table) rewriteCost() string {
	cost := "YugabyteDB copies the table and its indexes to drop the old key, and again to add the new one. It would lose concurrent writes, so until the last step every write to the table fails with an error"
	if len(t.incomingKeys()) > 0 {
		cost += ", as do inserts and updates in the tables that refer to it"
	}
	return cost + ". Reads go on. A step that fails can be run again. `schemagen schema --planned` gives a new database this key for nothing."
}

// incomingKeys are the foreign keys that stand on the primary key.
func (t *table) incomingKeys() []*catalog.Constraint {
	primary := t.PrimaryKey()
	return slices.DeleteFunc(t.ReferencedBy(), func(key *catalog.Constraint) bool { return primary == nil || key.Target != primary.Index })
}

// obstacle says why the key cannot be changed safely, or is empty.
func (t *table) obstacle() string {
	primary := t.PrimaryKey()
	for _, member := range t.Family() {
		own := member.PrimaryKey()
		switch {
		case len(member.Doubts) > 0:
			return fmt.Sprintf("the definition of %s is in doubt since %s", member.Name, member.Doubts[0].Position)
		case len(member.Inherits)+len(member.Heirs) > 0 || member.Kind != catalog.PlainTable:
			return "the table has heirs, a parent or a foreign partition"
		case member != t.Table && own != nil && (own.Parent == nil || len(member.ReferencedBy()) > 0):
			return fmt.Sprintf("partition %s has a key of its own, or is referred to", member.Name)
		case own != nil && len(own.GroupedIn()) > 0:
			return fmt.Sprintf("view %s groups by it, which keeps it from being dropped", own.GroupedIn()[0].Name)
		case own != nil && (own.Temporal || own.Index.Invalid):
			return "the present one is temporal or not valid"
		}
	}
	for _, key := range t.incomingKeys() {
		if len(key.Table.Doubts) > 0 || !t.in.NewDatabase && (key.Table.PartitionKey != nil || key.Table.PartitionOf != nil) {
			return fmt.Sprintf("foreign key %s of %s could not be made again safely", key.Name, key.Table.Name)
		}
	}
	if !t.in.Yugabyte || t.in.NewDatabase {
		return ""
	}
	for _, member := range t.Family() {
		for _, dependent := range t.in.Catalog.Dependents(member) {
			if dependent.Kind == "publication" {
				return "publication " + dependent.Name + " streams the table, and a change of key breaks change data capture"
			}
		}
	}
	if primary != nil && primary.Deferrable {
		return "YugabyteDB has no deferrable primary keys"
	}
	return ""
}

// primaryKey describes the present constraint with other keys.
func (t *table) primaryKey(key layout) *catalog.Constraint {
	constraint, backing := catalog.Constraint{Kind: catalog.PrimaryKey, Table: t.Table}, catalog.Index{Table: t.Table, Method: "btree", Unique: true}
	if old := t.PrimaryKey(); old != nil {
		constraint, backing = *old, *old.Index
	} else {
		constraint.Name = t.claim("pkey").Name
	}
	backing.Name, backing.Keys = constraint.Name, key
	backing.Include = slices.DeleteFunc(slices.Clone(backing.Include), key.has)
	constraint.Columns, constraint.Index, backing.Constraint = key.columns(), &backing, &constraint
	return &constraint
}

func (t *table) claim(purpose string) catalog.Name {
	return t.in.Claim(t.Table, t.Name.Name+"_"+purpose)
}

func (t *table) rewrite(key layout) templates.RewriteKey {
	return templates.RewriteKey{
		Relation: templates.Relation{Parts: &catalog.Parts{Table: t.Table}, Yugabyte: true},
		Old:      t.PrimaryKey(), New: t.primaryKey(key), ForeignKeys: t.incomingKeys(), Guard: t.claim("key_change"),
	}
}

// reorderOnPostgres puts the entity first in the key of a time series. The key's index then
// does the work of a second one.
func (t *table) reorderOnPostgres() []pattern.Finding {
	// Until the exchange, the new index would check at once what a deferrable key checks late.
	if !t.isNatural() || t.PartitionKey != nil || t.PrimaryKey().Deferrable {
		return nil
	}
	c := t.seriesKey()
	if c == nil || len(c.lost) > 0 || c.key[0].Column == t.key[0].Column || len(t.incomingKeys()) > 0 || t.obstacle() != "" || t.leadsForeignKey() {
		return nil
	}
	from, to := strings.Join(t.key.columns(), ", "), strings.Join(c.key.columns(), ", ")
	return []pattern.Finding{{
		Table: t.Name, Subject: "key", Title: "reorder " + t.Name.Name + " primary key",
		Message: fmt.Sprintf("Reorder the primary key of %s from (%s) to (%s)", t.Name, from, to),
		Reason:  fmt.Sprintf("The table is read one %s at a time and never by %s alone. In this order the key's own index serves those reads, and inserts keep one index fewer.", c.key[0].Column, t.key[0].Column),
		Cost:    "One concurrent index build, then a brief lock to exchange the two. The same rows stay unique.",
		Benefit: c.benefit, Hazards: []pattern.Hazard{pattern.DropsIndex}, Queries: served(c.helped),
		Changes: []templates.Change{templates.ReorderKey{
			Relation: templates.Relation{Parts: &catalog.Parts{Table: t.Table}},
			Old:      t.PrimaryKey(), New: t.primaryKey(c.key), Spare: t.claim("pkey_next"),
		}},
	}}
}

// leadsForeignKey holds when deletes in another table may need the key's first column.
func (t *table) leadsForeignKey() bool {
	return slices.ContainsFunc(t.Constraints, func(c *catalog.Constraint) bool {
		return c.Kind == catalog.ForeignKey && slices.Contains(c.Columns, t.key[0].Column)
	})
}
