package pattern

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
	"schemagen/internal/lists"
	"schemagen/templates"
)

// DerivedHazards are those of every copy that triggers keep.
func DerivedHazards() []Hazard { return []Hazard{DerivedTable, WriteConflicts} }

// WhyNoCopy says why triggers cannot keep a copy of some of a table's columns, or is "".
func (in *Input) WhyNoCopy(table *catalog.Table, columns []string) string {
	isVirtual := func(name string) bool { return table.Column(name).Virtual }
	readsOnlySome := func(grant catalog.Grant) bool {
		return grant.Privilege == "select" && !table.ReadableBy(grant.Role, columns...) &&
			slices.ContainsFunc(columns, func(name string) bool { return table.ReadableBy(grant.Role, name) })
	}
	takesNewTables := func(p *catalog.Publication) bool { return p.AllTables }
	switch {
	case !in.HasBeginAtomic():
		return "that needs YugabyteDB v2025.1, which the setting pg-version: 15 states"
	case in.HasCopy(table):
		return "the table has triggers that keep another copy already"
	case slices.Contains(in.ToBeReplaced, table.Name):
		return "it would stand in the way of partitioning the table: allow or dismiss that finding first"
	case table.RowSecurity:
		return "row-level security can show each role other rows"
	case table.PartitionOf != nil || len(table.Heirs) > 0 || len(table.Inherits) > 0:
		return "writes through a parent or to a child table would not fire its triggers"
	case table.HasForeignPart():
		return "a foreign partition can change without firing a trigger here"
	case table.Unlogged:
		return "a crash empties an unlogged table without firing a trigger"
	case in.Catalog.Managed(table).Reason() != "":
		return in.Catalog.Managed(table).Reason()
	case table.PartitionKey != nil && !in.HasTransitionTables():
		return "on " + in.Product() + " the triggers cannot tell when partitions change"
	case table.Tablegroup != "":
		return "the copy would not be in the table's tablegroup"
	case len(table.Doubts) > 0:
		return fmt.Sprintf("its definition is in doubt after %s", table.Doubts[0].Position)
	case slices.ContainsFunc(columns, isVirtual):
		return "triggers cannot read a virtual generated column"
	case slices.ContainsFunc(table.Grants, readsOnlySome):
		return "a role may read only some of the columns that it would hold"
	case slices.ContainsFunc(in.Catalog.Publications, takesNewTables):
		return fmt.Sprintf("the publication %s would send the new tables to its subscribers, which would stop",
			lists.First(in.Catalog.Publications, takesNewTables).Name)
	}
	return ""
}

// HasCopy reports whether triggers of the current version keep a copy of the table, or will once this plan has run.
func (in *Input) HasCopy(table *catalog.Table) bool {
	return slices.ContainsFunc(in.Installed(table), func(i installed.Installation) bool {
		return i.Version > 1 && len(in.Catalog.Overloads(catalog.Name{Schema: i.Name.Schema, Name: "keep"})) > 0
	})
}

// NewCopy describes a copy of some columns of a table. It gets a schema of its own, named after the given object.
func (in *Input) NewCopy(patternID string, table *catalog.Table, name string,
	columns []installed.Column) templates.Derived {
	if table.Name.Schema != "public" {
		name = table.Name.Schema + "_" + name
	}
	schema := templates.FreeName(func(name string) bool {
		return in.Catalog.Schema(name) != nil || in.claimed[catalog.Name{Schema: name}]
	}, name)
	if in.claimed == nil {
		in.claimed = map[catalog.Name]bool{}
	}
	in.claimed[catalog.Name{Schema: schema}] = true
	marker := templates.Marker{
		Name:    catalog.Name{Schema: schema, Name: installed.MarkerName},
		Pattern: patternID, Table: table.Name, Columns: columns,
	}
	return templates.Derived{
		Dialect: in.Dialect, Marker: marker, Partitioned: table.PartitionKey != nil, Tablespace: table.Tablespace,
	}
}

// Version1 returns advice to remove each copy that version 1 of a pattern installed.
// Those tables stay readable after a REVOKE, and keep the values of deleted rows.
// The new migration needs the given comments, if any, for the next plan to understand it.
func (in *Input) Version1(old installed.Installation, place *catalog.Table, comments ...string) Finding {
	table, annotate := old.Table, ""
	if len(comments) > 0 {
		annotate = ", and put " + strings.Join(comments, " and ") + " above its DO block, each on a line of its own"
	}
	return Finding{
		Table: table.Name, Place: place.Position, Subject: "version 1 " + old.Name.Name,
		Message: fmt.Sprintf("Remove %s, which an earlier schemagen wrote: it can show rows that %s no longer does",
			old.Name.Name, table.Name.Name),
		Reason: fmt.Sprintf("Its tables stay readable after a REVOKE or a new policy on %s, and keep values of "+
			"deleted rows. Renaming a column makes writes fail. To replace it, put the original queries back. Then "+
			"copy the down sections of %s and its other parts into a new migration, last part first%s. "+
			"Then plan again.", table.Name, place.Position.File, annotate),
	}
}
