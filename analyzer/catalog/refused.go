package catalog

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
)

var unkeyableTypes = []string{
	"json", "jsonb", "citext", "inet", "cidr", "macaddr", "macaddr8", "bit", "varbit", "interval", "tsvector", "tsquery",
	"point", "line", "lseg", "box", "path", "polygon", "circle", "pg_lsn", "txid_snapshot", "hstore", "ltree", "timetz",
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
	case slices.Contains([]string{"gist", "spgist", "brin"}, i.Method):
		return "it has no " + i.Method + " indexes"
	case i.Method == "gin" && len(i.Keys) > 1:
		return "its GIN indexes take one column"
	case i.Constraint != nil && i.Constraint.Deferrable:
		return "only foreign keys can be deferrable there"
	}
	for _, key := range i.Keys {
		if column := i.Table.Column(key.Column); i.Method == "btree" && column != nil && !column.Type.KeyableOnYugabyte() {
			return fmt.Sprintf("a column of type %s cannot be a key there", column.Type.SQL)
		}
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
		for _, part := range table.parts() {
			if refusable, ok := part.(interface{ Refusal() string }); ok && refusable.Refusal() != "" {
				reason := fmt.Sprintf("YugabyteDB refuses %s: %s", Describe(part), refusable.Refusal())
				refused = append(refused, sqltext.Skipped{Position: positionOf(part), Reason: reason})
			}
		}
	}
	return refused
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
