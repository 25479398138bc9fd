package primarykey

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// changeKey is the finding for a new key on YugabyteDB, or advice that says what prevents it.
func (t *table) changeKey(c *choice) pattern.Finding {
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
		return finding
	}
	finding.Hazards, finding.InsteadOf = []pattern.Hazard{pattern.RewritesTable, pattern.BlocksWrites}, c.insteadOf
	costs := []string{t.rewriteCost()}
	widens := t.key != nil && len(c.key) > len(t.key)
	if widens {
		unique := templates.Index{Unique: true, Keys: t.hashedIfHot(t.key).spec()}
		finding.Changes = append(finding.Changes, t.in.BuildIndex(t.Table, unique))
		costs = append(costs, fmt.Sprintf("A unique index keeps %s unique, at one more write for each insert.",
			strings.Join(t.key.columns(), ", ")))
	}
	if len(c.lost) > 0 {
		kept := t.orderedIndex(t.key, c.lost)
		finding.Changes = append(finding.Changes, kept.change)
		finding.Queries = mergeServed(finding.Queries, kept.queries)
		costs = append(costs, "An index takes over the reads that need the old order. "+kept.cost)
	}
	if t.Split != "" && (t.key.hashed() == 0 || c.key.hashed() == 0) {
		costs = append(costs, "The table's SPLIT clause does not carry over.")
	}
	rewrite := templates.RewriteKey{
		Relation: t.relation(), Old: t.PrimaryKey(), New: t.primaryKey(c.key), ForeignKeys: t.incomingKeys(),
		Guard: t.claim("key_change"), TrialTable: t.claim("key_trial"), TrialIndex: t.claim("key_trial_idx"),
	}
	// An index that was built above serves lookups by the old key too, unless it is cut into buckets.
	if !widens && (len(c.lost) == 0 || t.isHot(t.key)) {
		rewrite.Lookups = t.lookupIndexes()
	}
	finding.Changes, finding.Cost = append(finding.Changes, rewrite), strings.Join(costs, " ")
	return finding
}

// lookupIndexes returns the indexes that keep lookups by key from scanning the table between its two rewrites.
func (t *table) lookupIndexes() []templates.Index {
	onKey := func(index *catalog.Index) bool { return slices.Equal(layout(index.Keys).columns(), t.key.columns()) }
	if t.key == nil || t.in.NewDatabase || slices.ContainsFunc(t.secondaryIndexes(), onKey) {
		return nil
	}
	var indexes []templates.Index
	for _, leaf := range pattern.LocalLeaves(t.Table) {
		spec := templates.Index{Name: t.in.Claim(leaf, leaf.Name.Name+"_key_lookup").Name, Keys: t.key.spec()}
		indexes = append(indexes, t.in.BuildIndex(leaf, spec).Index)
	}
	return indexes
}

func mergeServed(queries, more []pattern.Served) []pattern.Served {
	queries = slices.DeleteFunc(queries, func(a pattern.Served) bool {
		return slices.ContainsFunc(more, func(b pattern.Served) bool { return a.Query == b.Query })
	})
	return append(queries, more...)
}

// hashedIfHot hashes a key that would send every insert to one tablet, unless some read needs its order.
func (t *table) hashedIfHot(key layout) layout {
	if t.isHot(key) && !slices.ContainsFunc(t.reads, func(r *read) bool { return r.scansInOrder(key[0].Column) }) {
		return key.hashing(1)
	}
	return key
}

func (t *table) rewriteCost() string {
	cost := "YugabyteDB copies the table and its indexes to drop the old key, and again to add the new one. " +
		"It would lose concurrent writes, so during both copies every write to the table fails with an error"
	if len(t.incomingKeys()) > 0 {
		cost += ", as do inserts and updates in the tables that refer to it"
	}
	return cost + ". Reads go on. The first step checks that CDC or xCluster will not refuse the change. " +
		"`schemagen schema --planned` gives a new database this key at no cost."
}

// incomingKeys are the foreign keys that refer to the primary key.
func (t *table) incomingKeys() []*catalog.Constraint {
	primary := t.PrimaryKey()
	return slices.DeleteFunc(t.ReferencedBy(), func(key *catalog.Constraint) bool {
		return primary == nil || key.Target != primary.Index
	})
}

// obstacle says why the key cannot be changed safely, or is empty.
func (t *table) obstacle() string {
	primary := t.PrimaryKey()
	if reason := t.in.Catalog.Managed(t.Table).Reason(); reason != "" {
		return reason
	}
	for _, member := range t.Family() {
		own := member.PrimaryKey()
		switch {
		case len(member.Doubts) > 0:
			return fmt.Sprintf("the definition of %s is in doubt since %s", member.Name, member.Doubts[0].Position)
		case len(member.Inherits)+len(member.Heirs) > 0 || member.Kind != catalog.PlainTable:
			return "the table uses inheritance or has a foreign partition"
		case member != t.Table && own != nil && (own.Parent == nil || len(member.ReferencedBy()) > 0):
			return fmt.Sprintf("partition %s has a key of its own, or is referred to", member.Name)
		case own != nil && len(own.GroupedIn()) > 0:
			return fmt.Sprintf("view %s groups by it, which keeps it from being dropped", own.GroupedIn()[0].Name)
		case own != nil && (own.Temporal || own.Index.Invalid):
			return "the present one is temporal or not valid"
		}
	}
	for _, key := range t.incomingKeys() {
		partitioned := key.Table.PartitionKey != nil || key.Table.PartitionOf != nil
		if len(key.Table.Doubts) > 0 || partitioned && !t.in.NewDatabase {
			return fmt.Sprintf("foreign key %s of %s could not be added again safely", key.Name, key.Table.Name)
		}
	}
	if !t.in.Yugabyte || t.in.NewDatabase {
		return ""
	}
	for _, member := range t.Family() {
		for _, dependent := range t.in.Catalog.Dependents(member) {
			if dependent.Kind == "publication" {
				return "publication " + dependent.Name + " streams the table, and a key change breaks CDC"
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
	constraint := catalog.Constraint{Kind: catalog.PrimaryKey, Table: t.Table}
	backing := catalog.Index{Table: t.Table, Method: "btree", Unique: true}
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

func (t *table) relation() templates.Relation {
	return templates.Relation{Parts: &catalog.Parts{Table: t.Table}, Yugabyte: t.in.Yugabyte}
}

// reorderOnPostgres puts the entity first in the key of a time series. The key's index then
// does the work of a second one.
func (t *table) reorderOnPostgres() []pattern.Finding {
	// Until the exchange, the new index would check at once what a deferrable key checks late.
	if !t.isNatural() || t.PartitionKey != nil || t.PrimaryKey().Deferrable {
		return nil
	}
	c := t.seriesKey()
	if c == nil || len(c.lost) > 0 || c.key[0].Column == t.key[0].Column ||
		len(t.incomingKeys()) > 0 || t.obstacle() != "" || t.leadsForeignKey() {
		return nil
	}
	from, to := strings.Join(t.key.columns(), ", "), strings.Join(c.key.columns(), ", ")
	return []pattern.Finding{{
		Table: t.Name, Subject: "key", Title: "reorder " + t.Name.Name + " primary key",
		Message: fmt.Sprintf("Reorder the primary key of %s from (%s) to (%s)", t.Name, from, to),
		Reason: fmt.Sprintf("The table is read one %s at a time and never by %s alone. In this order the key's own "+
			"index serves those reads, and inserts keep one index fewer.", c.key[0].Column, t.key[0].Column),
		Cost:    "One concurrent index build, then a brief lock to exchange the two. The same rows stay unique.",
		Benefit: c.benefit, Hazards: []pattern.Hazard{pattern.DropsIndex}, Queries: served(c.helped),
		Changes: []templates.Change{templates.ReorderKey{
			Relation: t.relation(), Old: t.PrimaryKey(), New: t.primaryKey(c.key), Spare: t.claim("pkey_next"),
		}},
	}}
}

// leadsForeignKey holds when deletes in another table may need the key's first column.
func (t *table) leadsForeignKey() bool {
	return slices.ContainsFunc(t.Constraints, func(c *catalog.Constraint) bool {
		return c.Kind == catalog.ForeignKey && slices.Contains(c.Columns, t.key[0].Column)
	})
}
