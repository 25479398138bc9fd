package index

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/size"
	"schemagen/internal/parallel"
)

const (
	// maxArms bounds the OR arms that are each given a scan.
	maxArms = 8
	// manyArms is the most new indexes that one OR is worth, unless its table is large.
	manyArms = 3
)

// addQueries records the scans of every query that a pattern may act on.
func (m *model) addQueries(patternID string, relevant func(*access.Access) bool) {
	queries := slices.DeleteFunc(slices.Clone(m.Queries), func(q *access.Query) bool {
		return q.Ignores(patternID) || q.Quick() || !slices.ContainsFunc(q.Accesses, relevant)
	})
	for i, scans := range parallel.Map(queries, m.scansOfQuery) {
		m.addReportJoins(queries[i])
		for _, s := range scans {
			if !slices.Contains(m.Left[queries[i].Query], s.table.Name) {
				s.table.scans = append(s.table.scans, s)
			}
		}
	}
}

func (m *model) scansOfQuery(q *access.Query) []*scan {
	var scans []*scan
	// An index for one part cannot halve the time of a statement whose other part reads most of the same table.
	readWhole := map[*table]bool{}
	for _, g := range m.joinGraphs(q) {
		part := m.scansOf(g)
		if len(g.accesses) == 1 && len(part) == 1 && part[0].readsMost() {
			readWhole[part[0].table] = true
		}
		scans = append(scans, part...)
	}
	return slices.DeleteFunc(scans, func(s *scan) bool { return readWhole[s.table] && s.loops == 1 && !s.readsMost() })
}

func (s *scan) readsMost() bool {
	return s.limit == 0 && !s.report && s.rows(allFilters) >= s.table.rows*evenShare
}

// scansOf returns what a join graph needs of its tables; nothing when today's indexes already
// run it nearly as well as any could.
func (m *model) scansOf(g *joinGraph) []*scan {
	var scans []*scan
	orders := g.plausibleOrders()
	for _, order := range orders {
		// The tables that are read whole with any index say nothing of how well the others are served.
		current, ideal := 0.0, 0.0
		for _, step := range order.steps {
			s := step.scan
			cost, _ := s.currentCost(s.table.indexes)
			if best := s.idealCost(); best < s.scanCost() {
				current, ideal = current+cost, ideal+best
			}
			s.rest = order.ideal - s.idealCost()
			scans = append(scans, step.variants()...)
		}
		if len(orders) > 1 && current < ideal*m.minBenefit() {
			return nil
		}
	}
	return scans
}

// variants returns a step's scan, or one for each arm of its OR. It adds one for each further min or max,
// and for each optional filter where nothing else narrows it.
func (step joinStep) variants() []*scan {
	s, a := step.scan, step.access
	scans := []*scan{s}
	if len(a.Extremes) > 1 && s.limit == 1 {
		for i := range a.Extremes[1:] {
			extreme := *s
			extreme.ordered(a.Extremes[i+1:i+2], 1)
			scans = append(scans, &extreme)
		}
	}
	for i, c := range s.conditions {
		if c.Test == access.Or && len(c.Arms) <= maxArms && !c.Implied && !s.isQueue() {
			if arms := step.armScans(i); len(arms) > 0 {
				return arms
			}
		}
	}
	if slices.ContainsFunc(s.filters, func(f filter) bool { return !f.coarse || f.Test == access.Or }) {
		return scans
	}
	for _, c := range a.Conditions {
		if c.Optional && len(providers(c)) == 0 {
			c.Optional, c.Predicate = false, ""
			given := step.with(append(slices.Clone(s.conditions), c))
			given.ordered(s.order, s.limit)
			given.optional = true
			scans = append(scans, given)
		}
	}
	return scans
}

func (step joinStep) with(conditions []access.Condition) *scan {
	s := step.scan.table.newScan(step.scan.query, step.access, conditions)
	s.loops, s.correlated = step.scan.loops, step.scan.correlated
	return s
}

// armScans returns a scan for each arm of an OR, if a bitmap over all of them beats the scan as it is.
func (step joinStep) armScans(position int) []*scan {
	s := step.scan
	common := slices.Delete(slices.Clone(s.conditions), position, position+1)
	var arms []*scan
	total := 0.0
	for _, arm := range s.conditions[position].Arms {
		armScan := step.with(slices.Concat(common, arm))
		armScan.reads = nil
		if len(armScan.keyFilters()) == 0 && !slices.ContainsFunc(armScan.filters, searchable) {
			return nil
		}
		arms, total = append(arms, armScan), total+armScan.idealCost()
	}
	if total*2 > s.idealCost() {
		return nil
	}
	unserved := 0
	for _, arm := range arms {
		if _, through := arm.currentCost(s.table.indexes); through == nil {
			unserved++
		}
	}
	if unserved > manyArms && s.table.size.Class != size.Large {
		for _, arm := range arms {
			arm.rare = fmt.Sprintf("the OR needs %d new indexes, and nothing shows that the table is large", unserved)
		}
	}
	return arms
}

// busyTables returns the tables that have scans, a parent before its partitions and children.
func (m *model) busyTables() []*table {
	var tables []*table
	for _, modelled := range m.tables.Range {
		if t := modelled.(func() *table)(); len(t.scans) > 0 {
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *table) int {
		return cmp.Or(cmp.Compare(len(a.ancestors), len(b.ancestors)),
			cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	return tables
}

// saving is the time that a scan's query saves over all its calls when one call gets cheaper.
// A measured time bounds it, and scales it up where the table is larger than assumed.
func (s *scan) saving(before, after float64) float64 {
	saved := before - after
	if measured := s.query.MeanMS() * 1000; measured > 0 && s.constraint == nil {
		saved = min(saved*max(1, measured/s.scanCost()), measured*saved/before)
	}
	return saved * s.query.Calls
}
