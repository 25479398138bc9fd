package bitmap

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/tagset"
	"schemagen/patterns/pattern"
)

// obstacle says why bitmaps could give a wrong answer or leak one, or returns "".
func obstacle(in *pattern.Input, layout tagset.Layout) string {
	table := layout.Table
	switch {
	case in.Yugabyte && layout.Bits != nil:
		return "YugabyteDB has no ctid or xmin by which to check a worker's answer, and its asynchronous dblink calls are unconfirmed"
	case in.Yugabyte:
		return "YugabyteDB has no transition tables for the triggers, and no ctid or xmin by which to check a worker's answer"
	case in.Catalog.Managed(table).Reason() != "":
		return in.Catalog.Managed(table).Reason()
	case len(table.Doubts) > 0:
		return "the table's definition is in doubt after " + table.Doubts[0].Position.String()
	case layout.Bits != nil && table.HasForeignPart():
		return "part of the table is foreign, so its row versions cannot be compared"
	case layout.Bits != nil:
		return ""
	case table.RowSecurity:
		return "the table has row-level security, which a bitmap of all its rows would bypass"
	case layout.Tag.Type.Array && readsTagsAlone(table, layout.Tag.Name, layout.Position.Name):
		return "a role may read " + layout.Tag.Name + " but not " + layout.Position.Name + ", which a bitmap would show it"
	case table.PartitionKey != nil || table.PartitionOf != nil || len(table.Inherits)+len(table.Heirs) > 0:
		return "rows can join or leave a table with partitions or inheritance without firing its triggers"
	case slices.Contains(in.ToBeReplaced, table.Name):
		return "their triggers would rule out the partitions that range-partition offers for the table: dismiss that finding to get them"
	case table.Unlogged:
		return "a crash empties an unlogged table without firing its triggers"
	case !layout.Position.NotNull:
		return layout.Position.Name + " must first be made NOT NULL, since no bit can stand for a NULL"
	case layout.Tag.Virtual || layout.Position.Virtual:
		return "triggers cannot read a virtual column"
	}
	return ""
}

// readsTagsAlone holds where some role may count by tags but not see the ids, which a bitmap would show it.
func readsTagsAlone(table *catalog.Table, tag, id string) bool {
	reads := func(role, column string) bool {
		return slices.ContainsFunc(table.Grants, func(grant catalog.Grant) bool {
			return (grant.Role == role || grant.Role == "public") && grant.Privilege == "select" &&
				(len(grant.Columns) == 0 || slices.Contains(grant.Columns, column))
		})
	}
	return slices.ContainsFunc(table.Grants, func(grant catalog.Grant) bool { return reads(grant.Role, tag) && !reads(grant.Role, id) })
}
