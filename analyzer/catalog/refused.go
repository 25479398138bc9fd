package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
)

var unkeyableTypes = []string{
	"json", "jsonb", "citext", "inet", "cidr", "macaddr", "macaddr8", "bit", "varbit", "interval",
	"tsvector", "tsquery", "point", "line", "lseg", "box", "path", "polygon", "circle",
	"pg_lsn", "txid_snapshot", "hstore", "ltree", "timetz",
}

// KeyableOnYugabyte reports whether a column of the type can be a key of an LSM index.
func (t Type) KeyableOnYugabyte() bool {
	defined := t.Defined
	for defined != nil && defined.Kind == DomainType {
		defined = defined.Underlying.Defined
	}
	if defined != nil {
		return defined.Kind == EnumType && !t.Array
	}
	return !t.Array && t.RowOf == nil && !slices.Contains(unkeyableTypes, t.Base) && !strings.HasSuffix(t.Base, "range")
}

// Refusal says why YugabyteDB would not build the index.
func (i *Index) Refusal() string {
	switch {
	case i.Constraint != nil && (i.Constraint.Kind == Exclusion || i.Constraint.Temporal):
		return "it has no exclusion constraints"
	case !slices.Contains([]string{"btree", "gin", "hnsw"}, i.Method):
		return "it has no " + i.Method + " indexes"
	case i.Method == "gin" && len(i.Keys) > 1:
		return "its GIN indexes take one column"
	case i.Method == "hnsw" && i.Predicate != nil:
		return "its vector indexes cannot be partial"
	case i.Constraint != nil && i.Constraint.Deferrable:
		return "only foreign keys can be deferrable there"
	}
	for _, key := range i.Keys {
		typ, collation := key.Type, key.Collation
		if column := i.Table.Column(key.Column); column != nil {
			typ, collation = column.Type, cmp.Or(collation, column.Collation)
		}
		if i.Method == "btree" && !typ.KeyableOnYugabyte() {
			return fmt.Sprintf("a value of type %s cannot be a key there", cmp.Or(typ.SQL, typ.Base))
		}
		if strings.HasSuffix(key.Opclass, "_pattern_ops") && !slices.Contains(byteCollations, collation) {
			return key.Opclass + ` needs COLLATE "C" there`
		}
	}
	return ""
}

// byteCollations compare bytes. A database's default is C on YugabyteDB, unless it was created otherwise.
var byteCollations = []string{"", `"C"`, `"POSIX"`, `"default"`, "ucs_basic"}

// Refusal says why YugabyteDB could not have the rule as it is. Creating a disabled rule would put it in force.
func (r *Rule) Refusal() string {
	if r.Firing != "" && r.Firing != "always" {
		return "rules cannot be disabled there"
	}
	return ""
}

// Refusal says why YugabyteDB would not add the constraint.
func (c *Constraint) Refusal() string {
	switch {
	case c.Index != nil:
		return c.Index.Refusal()
	case c.Target != nil && c.Target.Refusal() != "":
		return "it refuses the key that this one points at"
	}
	return ""
}

// Refusal says why YugabyteDB would not create the trigger.
func (t *Trigger) Refusal() string {
	switch {
	case t.IsConstraint:
		return "it has no constraint triggers"
	case t.OldTable != "" || t.NewTable != "":
		return "it has no transition tables"
	}
	return ""
}

// Refused lists what the files define and YugabyteDB would not create.
func (c *Catalog) Refused() []sqltext.Skipped {
	var refused []sqltext.Skipped
	for _, table := range c.Tables() {
		for _, reason := range table.refusedSettings(c.YugabyteVersion) {
			reason = fmt.Sprintf("YugabyteDB refuses part of table %s: %s", table.Name, reason)
			refused = append(refused, sqltext.Skipped{Position: table.Position, Reason: reason})
		}
		for _, part := range table.parts() {
			if refusable, ok := part.(interface{ Refusal() string }); ok && refusable.Refusal() != "" {
				reason := fmt.Sprintf("YugabyteDB refuses %s: %s", Describe(part), refusable.Refusal())
				refused = append(refused, sqltext.Skipped{Position: positionOf(part), Reason: reason})
			}
		}
	}
	return refused
}

// refusedSettings lists what YugabyteDB would refuse of a table besides whole indexes, constraints, triggers
// and rules. The version is the one that it is based on, or 0.
func (t *Table) refusedSettings(version int) (reasons []string) {
	refuse := func(holds bool, reason string) {
		if holds && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	old := version != 0 && version < 15
	const needsNewer = " needs v2025.1 or later"
	refuse(t.ReplicaIdentity == "index", "REPLICA IDENTITY USING INDEX is left out")
	refuse(old && len(t.Inherits) > 0, "inheritance needs v2025.2 or later")
	for _, column := range t.Columns {
		refuse(column.Virtual, "a virtual column is printed as a stored one")
		refuse(old && column.Generated != nil, "a generated column"+needsNewer)
	}
	for _, index := range t.Indexes {
		primary := index.Constraint != nil && index.Constraint.Kind == PrimaryKey
		refuse(primary && index.Tablespace != "" && index.Tablespace != t.Tablespace,
			"the primary key's tablespace is left out, since the key is stored in the table")
		refuse(old && index.NullsNotDistinct, "NULLS NOT DISTINCT"+needsNewer)
		refuse(old && index.Method == "hnsw", "a vector index"+needsNewer)
	}
	for _, rule := range t.Rules {
		refuse(rule.Firing == "always", "ENABLE ALWAYS RULE is left out")
	}
	for _, trigger := range t.Triggers {
		refuse(old && t.PartitionKey != nil && trigger.ForEachRow && trigger.Timing == "before",
			"a BEFORE ROW trigger on a partitioned table"+needsNewer)
	}
	for _, key := range t.Constraints {
		refuse(old && key.References != nil && key.References.PartitionKey != nil,
			"a foreign key to a partitioned table"+needsNewer)
	}
	return reasons
}

func positionOf(part Object) sqltext.Position {
	switch part := part.(type) {
	case *Index:
		return part.Position
	case *Trigger:
		return part.Position
	case *Constraint:
		if part.Index != nil {
			return part.Index.Position
		}
	}
	return Describe(part).Table.Position
}
