package catalog

import (
	"slices"
	"strings"

	"schemagen/internal/lists"
)

// ManagedKind is what TimescaleDB or Citus has made of a table.
type ManagedKind string

// The kinds, each worded to follow "it is".
const (
	Hypertable          ManagedKind = "a TimescaleDB hypertable"
	ContinuousAggregate ManagedKind = "a TimescaleDB continuous aggregate"
	// Distributed includes reference tables, and local tables in Citus's metadata.
	Distributed ManagedKind = "distributed by Citus"
)

// TimescaleSchema holds TimescaleDB's chunks, and the tables and indexes behind continuous aggregates.
const TimescaleSchema = "_timescaledb_internal"

// Managed says how an extension stores a table. The zero value is an ordinary table.
type Managed struct {
	Kind ManagedKind
	// Unsure is set when the files leave open whether the table is of that kind.
	Unsure bool
	// Columnar is set when the table, or one of its partitions, uses Citus's columnar access method.
	Columnar bool
}

// Reason is a clause that says why the table is not an ordinary one, or "". Such a table cannot be relied on
// to take triggers, a new primary key or a conversion to partitions.
func (m Managed) Reason() string {
	switch {
	case m.Kind != "" && m.Unsure:
		return "it may be " + string(m.Kind)
	case m.Kind != "":
		return "it is " + string(m.Kind)
	case m.Columnar:
		return "it uses columnar storage"
	}
	return ""
}

// ByTimescale reports whether the table is, or may be, one on which TimescaleDB refuses CONCURRENTLY.
func (m Managed) ByTimescale() bool { return m.Kind == Hypertable || m.Kind == ContinuousAggregate }

// HasIndexMethod reports whether the table can have an index of a method. The empty name is a B-tree.
func (m Managed) HasIndexMethod(method string) bool {
	return !m.Columnar || method == "" || method == "btree" || method == "hash"
}

// Managed says whether TimescaleDB or Citus manages a table. Every pattern asks before it changes one.
func (c *Catalog) Managed(t *Table) Managed {
	managed := t.Root().ManagedAs
	managed.Columnar = managed.Columnar ||
		slices.ContainsFunc(t.Family(), func(member *Table) bool { return member.AccessMethod == "columnar" })
	// A dump does not hold the calls that made the table what it is, so it shows that only by their traces.
	switch dump := c.Version != 0; {
	case managed.Kind != "" && !managed.Unsure:
	case t.hasChunks():
		managed.Kind, managed.Unsure = Hypertable, false
	case slices.Contains(c.DistributedSchemas, t.Name.Schema):
		managed.Kind, managed.Unsure = Distributed, false
	case managed.Kind != "" || !dump || t.Kind != PlainTable:
	case c.Extension("timescaledb") != nil && slices.ContainsFunc(t.Indexes, (*Index).isLikeTimescaleDefault):
		managed.Kind, managed.Unsure = Hypertable, true
	case c.Extension("citus") != nil:
		managed.Kind, managed.Unsure = Distributed, true
	}
	return managed
}

// hasChunks recognises a dumped hypertable by its chunks, or by the trigger that it had before TimescaleDB 2.23.
func (t *Table) hasChunks() bool {
	return t.Name.Schema == TimescaleSchema && strings.HasPrefix(t.Name.Name, "_materialized_hypertable") ||
		lists.First(t.Heirs, func(child *Table) bool { return child.Name.Schema == TimescaleSchema }) != nil ||
		t.Trigger("ts_insert_blocker") != nil
}

func (i *Index) isLikeTimescaleDefault() bool {
	return len(i.Keys) == 1 && i.Keys[0].Descending && i.Predicate == nil &&
		i.Name == ImplicitName(i.Table.Name.Name, []string{i.Keys[0].Column}, "idx")
}

// SpansTablespaces reports whether some partition is in another tablespace than the table.
// On YugabyteDB that is how rows are kept in their regions.
func (t *Table) SpansTablespaces() bool {
	return slices.ContainsFunc(t.Family(), func(member *Table) bool {
		return member.Kind != ForeignTable && member.Tablespace != t.Tablespace
	})
}
