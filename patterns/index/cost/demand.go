package cost

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/size"
	"schemagen/internal/parallel"
)

const (
	// fewRows is the estimate under which one more key narrows nothing.
	fewRows = 10
	// maxArms bounds the OR arms that are each given a scan.
	maxArms = 8
	// manyArms is the most new indexes that one OR is worth, unless its table is large.
	manyArms = 3
)

// AddQueries records the scans of every query that a pattern may act on.
func (m *Model) AddQueries(patternID string, relevant func(*access.Access) bool) {
	queries := slices.DeleteFunc(slices.Clone(m.Queries), func(q *access.Query) bool {
		return q.Ignores(patternID) || q.Quick() || !slices.ContainsFunc(q.Accesses, relevant)
	})
	for i, scans := range parallel.Map(queries, m.scansOfQuery) {
		m.addReportJoins(queries[i])
		for _, s := range scans {
			if !slices.Contains(m.Left[queries[i].Query], s.Table.Name) {
				s.Table.Scans = append(s.Table.Scans, s)
			}
		}
	}
}

func (m *Model) scansOfQuery(q *access.Query) []*Scan {
	var scans []*Scan
	// An index for one part cannot halve the time of a statement whose other part reads most of the same table.
	readWhole := map[*Table]bool{}
	for _, g := range m.joinGraphs(q) {
		part := m.scansOf(g)
		if len(g.accesses) == 1 && len(part) == 1 && part[0].readsMost() {
			readWhole[part[0].Table] = true
		}
		scans = append(scans, part...)
	}
	return slices.DeleteFunc(scans, func(s *Scan) bool { return readWhole[s.Table] && s.loops == 1 && !s.readsMost() })
}

func (s *Scan) readsMost() bool {
	return s.Limit == 0 && !s.Report && s.Rows(AllFilters) >= s.Table.Rows*EvenShare
}

// scansOf returns what a join graph needs of its tables; nothing when today's indexes already
// run it nearly as well as any could.
func (m *Model) scansOf(g *joinGraph) []*Scan {
	var scans []*Scan
	orders := g.plausibleOrders()
	for _, order := range orders {
		// The tables that are read whole with any index say nothing of how well the others are served.
		current, ideal := 0.0, 0.0
		for _, step := range order.steps {
			s := step.scan
			cost, _ := s.CurrentCost(s.Table.Usable)
			if best := s.IdealCost(); best < s.scanCost() {
				current, ideal = current+cost, ideal+best
			}
			s.Rest = order.ideal - s.IdealCost()
			scans = append(scans, step.variants()...)
		}
		if len(orders) > 1 && current < ideal*m.MinBenefit() {
			return nil
		}
	}
	return scans
}

// variants returns a step's scan, or one for each arm of its OR. It adds one for each further min or max,
// and for each optional filter where nothing else narrows it.
func (step joinStep) variants() []*Scan {
	s, a := step.scan, step.access
	scans := []*Scan{s}
	if len(a.Extremes) > 1 && s.Limit == 1 {
		for i := range a.Extremes[1:] {
			extreme := *s
			extreme.ordered(a.Extremes[i+1:i+2], 1)
			scans = append(scans, &extreme)
		}
	}
	for i, c := range s.Conditions {
		if c.Test == access.Or && len(c.Arms) <= maxArms && !c.Implied && !s.isQueue() {
			if arms := step.armScans(i); len(arms) > 0 {
				return arms
			}
		}
	}
	if slices.ContainsFunc(s.Filters, func(f Filter) bool { return !f.Coarse || f.Test == access.Or }) {
		return scans
	}
	for _, c := range a.Conditions {
		if c.Optional && len(providers(c)) == 0 {
			c.Optional, c.Predicate = false, ""
			given := step.with(append(slices.Clone(s.Conditions), c))
			given.ordered(s.Order, s.Limit)
			given.Optional = true
			scans = append(scans, given)
		}
	}
	return scans
}

func (step joinStep) with(conditions []access.Condition) *Scan {
	s := step.scan.Table.newScan(step.scan.Query, step.access, conditions)
	s.loops, s.correlated = step.scan.loops, step.scan.correlated
	return s
}

// armScans returns a scan for each arm of an OR, if a bitmap over all of them beats the scan as it is.
func (step joinStep) armScans(position int) []*Scan {
	s := step.scan
	common := slices.Delete(slices.Clone(s.Conditions), position, position+1)
	var arms []*Scan
	total := 0.0
	for _, arm := range s.Conditions[position].Arms {
		armScan := step.with(slices.Concat(common, arm))
		armScan.Reads = nil
		// A key that may be long, or may raise, can still get a hash index or a held one.
		canLookUp := func(f Filter) bool {
			return searchable(f) || f.Pins() && !f.Coarse && (f.Operand.Indexable || f.Operand.MayRaise)
		}
		if len(armScan.keyFilters()) == 0 && !slices.ContainsFunc(armScan.Filters, canLookUp) {
			return nil
		}
		arms, total = append(arms, armScan), total+armScan.IdealCost()
	}
	whole := *s
	if len(s.Order) == 0 {
		whole.Limit = 0 // A lookup that finds nothing reads on to the end.
	}
	if total*2 > whole.IdealCost() {
		return nil
	}
	unserved := 0
	for _, arm := range arms {
		if _, through := arm.CurrentCost(s.Table.Usable); through == nil {
			unserved++
		}
	}
	if unserved > manyArms && s.Table.Size.Class != size.Large {
		for _, arm := range arms {
			arm.rare = fmt.Sprintf("the OR needs %d new indexes, and nothing shows that the table is large", unserved)
		}
	}
	return arms
}

// BusyTables returns the tables that have scans, a parent before its partitions and children.
func (m *Model) BusyTables() []*Table {
	var tables []*Table
	for _, modelled := range m.tables.Range {
		if t := modelled.(func() *Table)(); len(t.Scans) > 0 {
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *Table) int {
		return cmp.Or(cmp.Compare(len(a.Ancestors), len(b.Ancestors)),
			cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	return tables
}

// Saving is the time that a scan's query saves over all its calls when one call gets cheaper.
// A measured time bounds it, and scales it up where the table is larger than assumed.
func (s *Scan) Saving(before, after float64) float64 {
	saved := before - after
	if measured := s.Query.MeanMS() * 1000; measured > 0 && s.Constraint == nil {
		saved = min(saved*max(1, measured/s.scanCost()), measured*saved/before)
	}
	return saved * s.Query.Calls
}

// keyFilters are the filters that are selective enough to justify a B-tree.
func (s *Scan) keyFilters() []Filter {
	return slices.DeleteFunc(s.KeyableFilters(), func(f Filter) bool { return f.Coarse })
}

func (s *Scan) KeyableFilters() []Filter {
	var keyable []Filter
	var pinned filterSet
	for i, f := range s.Filters {
		if pinned != 0 && !f.Profile.Tenant && s.Rows(pinned) < fewRows {
			continue
		}
		if (f.Pins() || f.ranges() || f.Prefixes() || f.Test == access.IsNull && !f.Coarse) &&
			s.Table.Keyable(f.Operand) &&
			!slices.ContainsFunc(keyable, func(k Filter) bool { return SameOperand(k.Operand, f.Operand) }) {
			keyable = append(keyable, f)
			if f.Pins() {
				pinned |= 1 << i
			}
		}
	}
	return keyable
}
