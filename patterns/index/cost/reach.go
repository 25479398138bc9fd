package cost

import (
	"maps"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/size"
)

// reach returns the cheaper scan of a table: a lookup for each row joined so far, or a scan by its own filters.
func (g *joinGraph) reach(a *access.Access, placed map[*access.Access]*Scan) *Scan {
	t := g.model.Table(a.Table)
	// Most accesses have only conditions of their own, and share them with their scans.
	own := a.Conditions
	var joined []access.Condition
	dependent := func(c access.Condition) bool { return c.Optional || isJoined(c) || len(providers(c)) > 0 }
	if slices.ContainsFunc(own, dependent) {
		own = slices.DeleteFunc(slices.Clone(own), dependent)
	}
	for _, c := range a.Conditions {
		from := providers(c)
		switch {
		case c.Optional, slices.ContainsFunc(from,
			func(f *access.Access) bool { return f.Action != access.Insert && placed[f] == nil }):
		case len(from) > 0 || isJoined(c):
			joined = append(joined, c)
		}
	}
	leads := !slices.ContainsFunc(slices.Collect(maps.Keys(placed)), func(p *access.Access) bool {
		return joinsInto(p, a.Block)
	})
	alone := t.newScan(g.query, a, own)
	if a.Join == access.Lateral && len(g.waits[a]) > 0 {
		alone.loops, alone.correlated = drivingRows(g.waits[a], placed), true
	}
	// A correlated subquery's limit is for each outer row, so only a probe can stop at it.
	if leads && (alone.correlated || !correlated(a.Block)) {
		g.applyOrder(alone, a)
	}
	if len(joined) == 0 {
		return alone
	}
	probe := t.newScan(g.query, a, slices.Concat(own, joined))
	// No hash join serves a search such as @> or ST_DWithin, so without an index each outer row reads the table.
	searchesOnly := probe.find(AllFilters, func(f *Filter) bool { return f.Joined && searchable(*f) }) != nil &&
		probe.find(AllFilters, func(f *Filter) bool { return f.Joined && f.Pins() }) == nil
	probe.correlated = a.Join == access.Lateral || searchesOnly
	probe.drive(placed)
	if leads && a.Join != access.Inner && a.Join != access.Outer {
		g.applyOrder(probe, a)
	}
	alone.kept = probe.result()
	if probe.Rows(AllFilters) == 1 && a.Join != access.Outer {
		// Only some of the rows that a key finds pass the table's own filters.
		alone.kept = max(1, alone.kept*alone.Rows(AllFilters)/t.Rows)
		probe.kept = alone.kept
	}
	// A join on a unique key that beats reading the table needs no index of its own.
	byKey := probe.Rows(AllFilters) == 1 && probe.IdealCost() < alone.scanCost()/2
	if probe.correlated || byKey || keepsOrder(a, placed) || probe.IdealCost() <= alone.IdealCost() {
		return probe
	}
	return alone
}

// drive sets how often a join looks rows up: once for each row of the side that has the fewest. A subquery
// runs for each outer row, and so goes by the side that has the most.
func (s *Scan) drive(placed map[*access.Access]*Scan) {
	var sides []float64
	for i := range s.Filters {
		f := &s.Filters[i]
		from := providers(*f.Condition)
		if len(from) == 0 && !f.Joined {
			continue
		}
		loops := drivingRows(from, placed)
		if parent := s.parentBy(f, placed); parent != nil && loops == 1 && s.hasManyRowsFor(parent) {
			f.Share = max(f.Share, equalShare)
		} else if parent != nil && !s.correlated {
			// The parent's filters keep the same share of this table's rows, whatever sizes are assumed for the two.
			loops = max(loops/parent.Table.Rows/f.Share, min(loops, assumedLimit))
		}
		sides = append(sides, loops)
	}
	switch {
	case len(sides) == 0:
		s.loops = assumedList
	case s.correlated:
		s.loops = slices.Max(sides)
	default:
		s.loops = slices.Min(sides)
	}
}

// parentBy returns the scan whose unique key a filter is joined to, if several rows of this table can match each.
func (s *Scan) parentBy(f *Filter, placed map[*access.Access]*Scan) *Scan {
	if !f.Pins() || len(f.Values) != 1 || len(f.Values[0].From) != 1 || s.Table.IsUnique(f.Operand.Column) ||
		f.partOfKey || f.Profile.Tenant {
		return nil
	}
	if parent := placed[f.Values[0].From[0]]; parent != nil && parent.Table.IsUnique(f.Values[0].Column) {
		return parent
	}
	return nil
}

// hasManyRowsFor is true when one row of a parent may be a busy one, as the value in col = $1 is.
func (s *Scan) hasManyRowsFor(parent *Scan) bool {
	return s.isSlow() || s.Table.Size.Class == size.Large && parent.Table.Size.Class != size.Large
}

// joinsInto is true for an access that the planner joins with a block's tables: one of them, or a semi-join below.
func joinsInto(a *access.Access, block *access.Block) bool {
	return a.Block == block || a.Block.Parent == block && a.Join == access.Semi
}

// keepsOrder is true when a top-N scan leads the join, since a hash join would lose its order.
func keepsOrder(a *access.Access, placed map[*access.Access]*Scan) bool {
	for leader, s := range placed {
		if len(s.Order) > 0 && s.Limit > 0 && joinsInto(a, leader.Block) {
			return true
		}
	}
	return false
}

// correlated is true for a block that takes values from the blocks around it.
func correlated(block *access.Block) bool {
	for _, a := range block.Accesses {
		for _, c := range a.Conditions {
			for _, from := range providers(c) {
				for outer := block.Parent; outer != nil; outer = outer.Parent {
					if from.Block == outer {
						return true
					}
				}
			}
		}
	}
	return false
}

func drivingRows(from []*access.Access, placed map[*access.Access]*Scan) float64 {
	rows := 0.0
	for _, a := range from {
		if s := placed[a]; s != nil {
			rows = max(rows, s.result())
		}
	}
	if rows == 0 {
		return assumedList
	}
	return rows
}

// applyOrder gives a block's first scan the block's ORDER BY and LIMIT, if that scan can apply them.
func (g *joinGraph) applyOrder(s *Scan, a *access.Access) {
	limit := wantedRows(a.Block)
	// The planner takes a min or max from an index only for a single table, and EXISTS makes a join.
	joined := slices.ContainsFunc(g.accesses, func(other *access.Access) bool {
		return other != a && joinsInto(other, a.Block)
	})
	switch {
	case len(a.Extremes) > 0 && len(a.Block.Accesses) == 1 && !joined && len(a.Group) == 0:
		s.ordered(a.Extremes[:1], 1)
		s.Report = false
	case len(a.Order) > 0 && (!a.Block.Aggregates || len(a.Group) == 0 || SameOperand(a.Group[0], a.Order[0].Operand)):
		s.ordered(a.Order, limit*g.rowsPerResult(a))
	case len(a.Group) > 0:
		s.ordered(groupOrder(a.Group), 0)
	case !a.Block.Sorted && (a.Join != access.Semi || len(s.Filters) > 0):
		s.Limit = limit * g.rowsPerResult(a)
	}
}

// rowsPerResult is how many rows of an access it takes for one to pass the filters on the tables that it is joined to.
func (g *joinGraph) rowsPerResult(a *access.Access) float64 {
	rows, clustered := 1.0, 1.0
	for _, other := range g.accesses {
		if other == a || other.Join == access.Outer || !joinsInto(other, a.Block) {
			continue
		}
		t := g.model.Table(other.Table)
		for i := range other.Conditions {
			if f := t.FilterOf(&other.Conditions[i], false); !f.Optional && !f.Joined && !f.Profile.Tenant {
				rows /= f.Share
				if f.Pins() && !f.Coarse && !f.State && len(a.Order) > 0 {
					clustered = clustering
				}
			}
		}
	}
	return rows * clustered
}

func groupOrder(group []access.Operand) []access.SortKey {
	order := make([]access.SortKey, len(group))
	for i, operand := range group {
		order[i].Operand = operand
	}
	return order
}
