package tune

import (
	"cmp"
	"context"
	"slices"

	"schemagen/internal/lists"
)

// measureBaseline runs the statements as they are, costliest first in case the time runs out.
func (s *search) measureBaseline(ctx context.Context) error {
	weights := map[*statement]float64{}
	for _, st := range filter(s.all, func(st *statement) bool { return st.Unusable == "" }) {
		plan, _ := st.Subject.Calls[0].Plan(ctx, s.conn) // A failure shows when it is run.
		// A unit of the planner's cost takes about ten microseconds.
		weights[st] = cmp.Or(st.TotalMS, plan.Cost*st.Query.Calls/100)
	}
	order := slices.SortedStableFunc(slices.Values(s.all), func(a, b *statement) int {
		return cmp.Compare(weights[b], weights[a])
	})
	for _, st := range order {
		if st.Unusable == "" && s.spent() > baselineEnds {
			st.Unusable = "it was not reached within the budget"
		}
		if st.Unusable != "" {
			continue
		}
		s.show("running the workload")
		if err := s.probe(ctx, nil, st.forms[:1], true); err != nil {
			return err
		}
		if st.Unusable != "" {
			continue
		}
		st.baseline, st.number, s.statements = st.forms[0].trials[0], len(s.statements), append(s.statements, st)
		for _, r := range st.baseline.runs {
			st.hidden = st.hidden || r.Hidden || st.Writes() || st.baseline.timedOut && len(st.Accesses) == 0
			for name := range r.Tables {
				if table := s.lab.Catalog.Table(name); table != nil {
					st.tables = lists.With(st.tables, table.Root())
				}
			}
		}
		if own := st.forms[0]; st.hidden {
			for shape := range own.byShape {
				own.byShape = map[string]*trial{shape + keyOf(nil): st.baseline}
			}
		}
	}
	if len(s.statements) == 0 {
		return nil
	}
	return s.confirm(ctx, nil, true)
}

func (s *search) forms() []*form {
	return slices.Concat(lists.Map(s.statements, func(st *statement) []*form { return st.forms })...)
}

// tryUntunedPlan makes the untuned plan the set to beat, unless there is a limit that it may not meet.
func (s *search) tryUntunedPlan(ctx context.Context) error {
	if !s.limited {
		for _, x := range filter(s.indexes, func(x *index) bool { return x.planned && s.canMeasure(x) }) {
			if err := s.build(ctx, x); err != nil {
				return err
			}
		}
		s.show("measuring the untuned plan")
		built := filter(s.indexes, (*index).built)
		if err := s.probe(ctx, built, s.forms(), true); err != nil {
			return err
		}
		for _, x := range built {
			x.probed = true
		}
		if err := s.confirm(ctx, built, false); err != nil {
			return err
		}
	}
	s.show("trying rewrites")
	if err := s.probe(ctx, nil, s.forms(), true); err != nil {
		return err
	}
	return s.settle(ctx)
}
