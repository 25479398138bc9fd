package partition

import (
	"cmp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
)

const (
	// Below smallRows a DELETE is quick anyway; from largeRows on, reads by time window are reason enough.
	smallRows = 100_000
	largeRows = 10_000_000
	// assumedRows stands in where there are no statistics.
	assumedRows = 1_000_000
	// maxChangesPerInsert is the most updates and deletes that an append-mostly table sees.
	maxChangesPerInsert = 0.25
	// deleteMS is the cost of deleting a row and vacuuming it away.
	deleteMS = 0.002
)

// usage is how the workload treats one table.
type usage struct {
	table   *catalog.Table
	queries []*access.Query
	// allPurges may go by different columns.
	allPurges []partitioning.Purge
	// loneTruncates are the statements that truncate the table with ONLY.
	loneTruncates []*access.Query
	// unread has the text of each statement that was not understood, whichever table it is about.
	unread []partitioning.Folded
}

// gather returns the usage of each table that is no partition.
func gather(in *pattern.Input) map[*catalog.Table]*usage {
	all := map[*catalog.Table]*usage{}
	unread := lists.Map(in.Unread, func(statement sqltext.Statement) partitioning.Folded {
		return partitioning.Fold(statement.Text)
	})
	for _, query := range in.Queries {
		for _, a := range query.Accesses {
			use, seen := all[a.Table]
			if !seen && a.Table.Kind == catalog.PlainTable && a.Table.PartitionOf == nil {
				use = &usage{table: a.Table, unread: unread}
			}
			all[a.Table] = use
			if use != nil && (len(use.queries) == 0 || use.queries[len(use.queries)-1] != query) {
				use.queries = append(use.queries, query)
			}
		}
		if purge, ok := partitioning.PurgeOf(in.Catalog, query); ok && all[purge.Table] != nil && !query.Ignores(id) {
			all[purge.Table].allPurges = append(all[purge.Table].allPurges, purge)
		}
	}
	for _, query := range in.Queries {
		for _, table := range partitioning.TruncatedAlone(in.Catalog, query) {
			if use := all[table]; use != nil {
				use.loneTruncates = append(use.loneTruncates, query)
			}
		}
	}
	return all
}

// series is a table's usage as seen from one of its time columns.
type series struct {
	*usage
	column *catalog.Column
	purges []partitioning.Purge
	// windows are the reads that a lower limit on the column confines to some partitions.
	windows []*access.Query
	// probes are the lookups that will have to try every partition.
	probes []*access.Query
	// inserters are the statements that add rows.
	inserters []*access.Query
	// widestWindow is the longest of those in seconds, where their text says.
	widestWindow float64
	// timed and untimed count the calls of lookups with and without the column.
	timed, untimed   float64
	inserts, changes float64
	callsKnown       bool
	// runLocked names the helper that the upkeep functions share, once one of them needs it.
	runLocked catalog.Name
}

func (u *usage) by(column *catalog.Column) *series {
	s := &series{usage: u, column: column}
	for _, purge := range u.allPurges {
		if purge.Column == column.Name {
			s.purges = append(s.purges, purge)
		}
	}
	for _, query := range u.queries {
		if !slices.ContainsFunc(s.purges, func(purge partitioning.Purge) bool { return purge.Query == query }) {
			s.count(query)
		}
	}
	return s
}

func (s *series) count(query *access.Query) {
	var timed, untimed, probes, inserts, changes bool
	for _, a := range query.Accesses {
		// An update of the column is an obstacle, which is worth naming rather than a reason for silence.
		if a.Table != s.table || a.Action == access.Update && slices.Contains(a.Writes, s.column.Name) {
			continue
		}
		inserts = inserts || a.Action == access.Insert
		changes = changes || a.Action == access.Update || a.Action == access.Delete
		if s.prunes(query, a) {
			timed = true
		} else if slices.ContainsFunc(a.Conditions, isLookup) && !joinsAllRows(a) {
			probes, untimed = true, untimed || !s.readsInTimeOrder(a)
		}
	}
	add := func(total *float64, applies bool) {
		if applies {
			*total += query.Calls
		}
	}
	if probes && !timed {
		s.probes = append(s.probes, query)
	}
	add(&s.timed, timed)
	add(&s.untimed, untimed && !timed)
	add(&s.inserts, inserts)
	add(&s.changes, changes && !inserts)
	if inserts && !query.Ignores(id) && !slices.Contains(s.windows, query) {
		s.inserters = append(s.inserters, query)
	}
	s.callsKnown = s.callsKnown || inserts && query.CallsKnown
}

// prunes reports whether an access has a condition on the column, and notes it if it is a window.
func (s *series) prunes(query *access.Query, a *access.Access) (found bool) {
	for _, c := range a.Conditions {
		column := c.Operand.Column
		if c.Test == access.RowRange {
			column = c.Row[0].Column
		}
		if column != s.column.Name ||
			!slices.Contains([]access.Test{access.Equal, access.In, access.Range, access.RowRange}, c.Test) {
			continue
		}
		found = true
		isWindow := c.Test == access.Range && c.Operator[0] == '>' && c.Values[0].Kind != access.Joined && !c.Optional
		if isWindow && a.Action == access.Read && !query.Ignores(id) {
			s.widestWindow = max(s.widestWindow, c.Values[0].AgeSeconds)
			if !slices.Contains(s.windows, query) {
				s.windows = append(s.windows, query)
			}
		}
	}
	return found
}

// isLookup holds for a condition that an index could answer, and would then have to in every partition.
func isLookup(c access.Condition) bool {
	return !c.FromPolicy && c.Test != access.Other && c.Test != access.NotEqual && c.Test != access.NotNull
}

// joinsAllRows holds for a join that nothing narrows by more than a flag. It reads the whole table, partitioned or not.
func joinsAllRows(a *access.Access) bool {
	if a.Block == nil || a.Block.Limit != nil || a.Action != access.Read {
		return false
	}
	narrows := func(c access.Condition) bool {
		joins := c.Test == access.Equal && len(c.Values[0].From) > 0 && c.Values[0].From[0].Block == a.Block
		return isLookup(c) && !joins
	}
	flag := func(c access.Condition) bool { return c.Test == access.IsNull || c.Operand.Type().Base == "bool" }
	return !slices.ContainsFunc(a.Block.Accesses, func(other *access.Access) bool {
		return slices.ContainsFunc(other.Conditions, func(c access.Condition) bool {
			return narrows(c) && (other == a || !flag(c))
		})
	})
}

// readsInTimeOrder holds for a read of the newest or oldest rows. That is how a time series is read, so it is
// no reason for silence.
func (s *series) readsInTimeOrder(a *access.Access) bool {
	return slices.ContainsFunc(slices.Concat(a.Order, a.Extremes), func(key access.SortKey) bool {
		return key.Column == s.column.Name
	})
}

func (s *series) appendMostly() bool {
	if s.callsKnown {
		return s.changes <= maxChangesPerInsert*s.inserts
	}
	return s.changes <= max(s.inserts, s.timed, 1)
}

// wantsPartitions picks the time column that a plain table is best partitioned by, if it should be.
func (u *usage) wantsPartitions(in *pattern.Input) (*series, bool) {
	settings, listed := in.Settings.Partitions.For(u.table.Name)
	figures, measured := in.Stats[u.table.Name]
	large := listed || figures.Rows >= largeRows
	if !large && (len(u.allPurges) == 0 || measured && figures.Rows < smallRows) {
		return nil, false
	}
	var candidates []*series
	for _, column := range u.table.Columns {
		purged := slices.ContainsFunc(u.allPurges, func(purge partitioning.Purge) bool {
			return purge.Column == column.Name
		})
		if !column.IsTime() && !purged || settings.Column != "" && settings.Column != column.Name {
			continue
		}
		s := u.by(column)
		if settings.Column != "" ||
			(purged || large && len(s.windows) > 0) && s.appendMostly() && s.untimed <= s.timed {
			candidates = append(candidates, s)
		}
	}
	if len(candidates) == 0 {
		return nil, false
	}
	// A number only yields the reason why not, so it comes last.
	timed := slices.DeleteFunc(slices.Clone(candidates), func(s *series) bool { return !s.column.IsTime() })
	if len(timed) > 0 {
		candidates = timed
	}
	return slices.MaxFunc(candidates, func(a, b *series) int {
		return cmp.Or(cmp.Compare(len(a.purges), len(b.purges)), cmp.Compare(a.timed, b.timed))
	}), true
}

// benefit is the time that deleting one partition's worth of rows would take.
func (s *series) benefit(in *pattern.Input) float64 {
	return cmp.Or(in.Stats[s.table.Name].Rows, assumedRows) / minPartitions * deleteMS
}
