package lastreading

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	cost = "Each write also appends a mark, and some commits fold the marks into the stored rows. " +
		"Single-row inserts cost about as much as under a row trigger, and large batches far less. " +
		"Copied columns cannot be dropped or retyped, and must not be renamed, while the view exists."
	yugabyteCost = "Each written row also updates its entity's stored row. After partitions change, call %s, or reads scan the table. " +
		"Copied columns cannot be dropped or retyped, and must not be renamed, while the view exists."
)

// build proposes a view for reads that none serves yet.
func (s *series) build(in *pattern.Input, reads []latest.Read) pattern.Finding {
	change := s.describe(in, reads)
	change.View = in.Claim(s.table, in.Settings.Naming.TableName(s.table.Name.Name, "latest"), templates.LastReadingParts...)
	if slices.ContainsFunc(reads, func(read latest.Read) bool { return read.ByTime }) {
		change.TimeIndex = in.Claim(s.table, in.Settings.Naming.IndexName(change.View.Name, s.time)).Name
	}
	finding := s.serve(in, latest.View{Name: change.View, Columns: change.Names(), Tie: change.Tie}, reads)
	finding.Changes = append(s.buildIndexes(in, change), change)
	finding.Title = "add " + change.View.Name
	finding.Message = fmt.Sprintf("Keep %s in %s", s, change.View.Name)
	finding.Reason = "These queries search the readings for each entity's latest row. Rewritten, they read those rows alone."
	finding.Cost = cost
	switch {
	case in.Yugabyte:
		finding.Hazards = []pattern.Hazard{pattern.WriteConflicts}
		finding.Cost = fmt.Sprintf(yugabyteCost, change.Object("rebuild")+"()")
		if change.TimeIndex != "" && !change.Colocated {
			finding.Cost += " The index on the latest time is range-sharded, so one tablet takes all its writes."
		}
	case change.Unlogged:
		finding.Cost += " The new tables are unlogged, as the table is or so that no publication takes them in. A standby cannot read the view."
	}
	if s.probeIndex(in.Yugabyte) == nil && !in.Yugabyte && slices.ContainsFunc(s.entity, s.unbounded) {
		finding.Cost += " A B-tree row holds at most 2,704 bytes, so the new index refuses a longer entity."
	}
	return finding
}

func (s *series) unbounded(column string) bool {
	kind := s.table.Column(column).Type
	return slices.Contains([]string{"text", "varchar", "bytea"}, kind.Base) && len(kind.Modifiers) == 0
}

func (s *series) describe(in *pattern.Input, reads []latest.Read) templates.LastReading {
	change := templates.LastReading{
		Table: s.table.Name, Comment: s.comment(), Entity: s.entity, Time: s.time, TimeType: s.table.Column(s.time).Type.Base,
		Nullable: latest.Nullable(s.table, s.key()...),
		Unlogged: !in.Yugabyte && (s.table.Unlogged || publishesNewTables(in.Catalog, s.table.Name.Schema)),
		Yugabyte: in.Yugabyte, Colocated: in.Catalog.Colocated || s.table.Colocated,
	}
	for _, column := range s.table.Columns {
		if slices.ContainsFunc(reads, func(read latest.Read) bool { return slices.Contains(read.Columns, column.Name) }) {
			change.Columns = append(change.Columns, templates.LastReadingColumn{Name: column.Name, Type: column.Type.SQL, Collation: column.Collation})
		}
	}
	if !s.table.IsUnique(s.key()...) {
		change.Tie = templates.FreeName(func(name string) bool { return s.table.Column(name) != nil }, "tie")
	}
	if index := s.probeIndex(in.Yugabyte); index != nil {
		change.Entity = keyColumns(index.Keys[:len(s.entity)])
		time := index.Keys[len(s.entity)]
		change.NullsLast = time.Descending != time.NullsFirst
	} else {
		change.Entity = s.inTableOrder(s.entity)
	}
	return change
}

func (s *series) inTableOrder(names []string) []string {
	return slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Compare(slices.Index(s.table.Columns, s.table.Column(a)), slices.Index(s.table.Columns, s.table.Column(b)))
	})
}

// publishesNewTables holds where a new table would reach subscribers, which would stop for want of it.
func publishesNewTables(schema *catalog.Catalog, schemaName string) bool {
	return slices.ContainsFunc(schema.Publications, func(p *catalog.Publication) bool {
		return p.AllTables || slices.Contains(p.Schemas, schemaName)
	})
}

func (s *series) comment() string {
	return fmt.Sprintf("schemagen: %s in %s", s, s.table.Name)
}

// existingViews returns the views of earlier runs that still suit the table's keys and nulls.
func (s *series) existingViews(schema *catalog.Catalog) []latest.View {
	var views []latest.View
	comment := s.comment()
	for _, table := range schema.Tables() {
		if table.Kind != catalog.View || table.Comment != comment {
			continue
		}
		view := latest.View{Name: table.Name}
		for _, column := range table.Columns {
			if s.table.Column(column.Name) != nil {
				view.Columns = append(view.Columns, column.Name)
			} else {
				view.Tie = column.Name
			}
		}
		nulls := catalog.Name{Schema: table.Name.Schema, Name: templates.Name(table.Name.Name, "nulls")}
		if (view.Tie != "" || s.table.IsUnique(s.key()...)) &&
			(len(latest.Nullable(s.table, s.key()...)) == 0 || len(schema.Overloads(nulls)) > 0) {
			views = append(views, view)
		}
	}
	return views
}
