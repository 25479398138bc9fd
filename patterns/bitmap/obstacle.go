package bitmap

import (
	"slices"

	"schemagen/analyzer/idiom/tagset"
	"schemagen/analyzer/installed"
	"schemagen/patterns/pattern"
)

// obstacle says why bitmaps could give a wrong answer or leak one, or returns "".
// copied is set if an earlier finding gives the table bitmaps of another column.
func obstacle(in *pattern.Input, layout tagset.Layout, copied bool) string {
	if layout.Bits != nil {
		return whyNoFunctions(in, layout)
	}
	table := layout.Table
	isVersion1 := func(made installed.Installation) bool { return version1Table(in, made) != nil }
	switch {
	case !in.HasTransitionTables():
		return in.Product() + " has no transition tables, so each row of a batch would rewrite a bitmap"
	case slices.ContainsFunc(in.Installed(table), isVersion1):
		return "the bitmaps that an earlier schemagen wrote must be removed first"
	case copied:
		return "another finding gives the table triggers already: ignore its queries to get these instead"
	case table.PartitionKey != nil:
		return "rows can join or leave a partitioned table without firing its triggers"
	case !layout.Position.NotNull:
		return layout.Position.Name + " must first be made NOT NULL, since no bit can stand for a NULL"
	}
	return in.WhyNoCopy(table, []string{layout.Tag.Name, layout.Position.Name})
}

func whyNoFunctions(in *pattern.Input, layout tagset.Layout) string {
	switch table := layout.Table; {
	case !in.HasHeap():
		return in.Product() + " has no ctid or xmin by which to check a worker's answer, " +
			"and its asynchronous dblink calls are unconfirmed"
	case in.Catalog.Managed(table).Reason() != "":
		return in.Catalog.Managed(table).Reason()
	case len(table.Doubts) > 0:
		return "the table's definition is in doubt after " + table.Doubts[0].Position.String()
	case table.HasForeignPart():
		return "part of the table is foreign, so its row versions cannot be compared"
	}
	return ""
}
