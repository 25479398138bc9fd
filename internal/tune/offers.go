package tune

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/internal/pipeline"
	"schemagen/patterns"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// mostRewrites bounds the rewrites that are tried for one statement.
const mostRewrites = 6

// gatherOffers collects what the patterns propose: for the workload as the untuned plan leaves it, as it is written,
// and with each rewrite in turn, since a rewrite may want other indexes.
func (s *search) gatherOffers() error {
	if err := s.takePlan(s.lab.Plan, true); err != nil {
		return err
	}
	if s.lab.Data.Basis() == pattern.Measured {
		if _, err := s.planWith(nil, s.stats); err != nil {
			return err
		}
	}
	asWritten, err := s.planWith(nil, nil)
	if err != nil {
		return err
	}
	rewrites, rounds := map[*statement][]string{}, 0
	for _, finding := range filter(asWritten.Alternatives, isAllowed) {
		for _, query := range finding.Queries {
			if st := s.statementOf(query); st != nil && query.MakesRewrite {
				rewrites[st] = lists.With(rewrites[st], finding.ID)
				rounds = max(rounds, len(rewrites[st]))
			}
		}
	}
	for round := range min(rounds, mostRewrites) {
		chosen := map[*statement][]string{}
		for st, ids := range rewrites {
			chosen[st] = ids[min(round, len(ids)):min(round+1, len(ids))]
		}
		if _, err := s.planWith(chosen, nil); err != nil {
			return err
		}
	}
	return nil
}

// planWith plans with some rewrites, and takes up what that plan offers. Under other statistics than the project's it
// takes only indexes: the lock holds those whole, but names other findings, which a later plan must find again.
func (s *search) planWith(rewrites map[*statement][]string, figures stats.Stats) (*pipeline.Plan, error) {
	in := *s.lab.Plan.Inputs
	in.Tuning, in.Lock = true, s.newLock(true)
	if figures != nil {
		in.Stats = figures
	}
	for _, st := range s.all {
		// With a speed-up, a marginal finding is no longer held.
		in.Lock.Queries = append(in.Lock.Queries,
			lock.Query{Fingerprint: lock.OfQuery(st.Runnable), Rewrites: rewrites[st], Speedup: 1})
	}
	plan, err := in.Plan(s.cfg)
	if err != nil {
		return nil, err
	}
	if figures != nil {
		plan.Alternatives = filter(plan.Alternatives, func(f pipeline.Finding) bool {
			return !patternOf(f).Verify.Statistics
		})
	}
	return plan, s.takePlan(plan, false)
}

// isAllowed holds unless a hazard holds the finding back. Whether it is marginal is for measurement to say.
func isAllowed(finding pipeline.Finding) bool {
	return !finding.Held || slices.Equal(finding.Hazards, []pattern.Hazard{pattern.Marginal})
}

func patternOf(finding pipeline.Finding) pattern.Pattern {
	p, _ := patterns.Lookup(finding.Pattern) // A plan has no other patterns.
	return p
}

func isTunable(finding pipeline.Finding) bool {
	return pipeline.Tunable(patternOf(finding), finding.Changes)
}

func (s *search) statementOf(query pipeline.Query) *statement {
	return s.byQuery[query.Analysis.AsWritten()]
}

func (s *search) takePlan(plan *pipeline.Plan, untuned bool) error {
	current := s.takeRewrites(plan, untuned)
	for _, finding := range slices.Concat(plan.Findings, plan.Alternatives) {
		table := s.lab.Catalog.Table(finding.TableName)
		var serves []*form
		for _, query := range finding.Queries {
			if st := s.statementOf(query); st != nil {
				serves = append(serves, current(st))
			}
		}
		if table == nil && len(finding.Needed) == 0 || len(serves) == 0 || len(finding.Steps) == 0 ||
			!isAllowed(finding) || !isTunable(finding) {
			continue
		}
		planned := untuned && !finding.Held
		if patternOf(finding).Verify.Statistics {
			if !slices.ContainsFunc(s.statistics, func(known *statistic) bool { return known.ID == finding.ID }) {
				s.statistics = append(s.statistics, &statistic{Finding: finding, table: table.Root(), planned: planned,
					serves: lists.Map(serves, func(f *form) *statement { return f.statement })})
			}
			continue
		}
		if err := s.takeIndexes(finding, serves, planned); err != nil {
			return err
		}
	}
	return nil
}

// takeRewrites adds a plan's rewrites as forms, and returns a function for the form that it gives a statement.
func (s *search) takeRewrites(plan *pipeline.Plan, untuned bool) func(*statement) *form {
	texts, makers := map[*statement]pipeline.Query{}, map[*statement][]pipeline.Finding{}
	for _, finding := range plan.Findings {
		for _, query := range finding.Queries {
			if st := s.statementOf(query); st != nil && query.MakesRewrite && !finding.Held {
				texts[st], makers[st] = query, append(makers[st], finding)
			}
		}
	}
	current := map[*statement]*form{}
	for st := range texts {
		isKnown := func(f *form) bool { return f.query.SQL == texts[st].RewriteSQL }
		if current[st] = lists.First(st.forms, isKnown); current[st] != nil {
			continue
		}
		analysed, _ := access.Analyze(s.lab.Catalog, []*workload.Query{st.Rewritten(texts[st].RewriteSQL)})
		if len(analysed) == 1 && lists.All(makers[st], isTunable) {
			current[st] = st.addForm(analysed[0])
			current[st].findings, current[st].planned, current[st].text = makers[st], untuned, texts[st].Rewrite
		}
	}
	return func(st *statement) *form {
		if current[st] == nil {
			return st.forms[0]
		}
		return current[st]
	}
}

func (st *statement) addForm(query *access.Query) *form {
	f := &form{
		statement: st, query: query,
		byIndexes: map[string]*trial{}, byShape: map[string]*trial{}, misses: map[family]float64{},
		unwanted: map[*index]bool{},
	}
	for _, use := range query.Accesses {
		st.tables = lists.With(st.tables, use.Table.Root())
	}
	st.forms = append(st.forms, f)
	return f
}

func (s *search) takeIndexes(finding pipeline.Finding, serves []*form, planned bool) error {
	for i, change := range slices.Concat(finding.Changes, finding.Needed) {
		build, builds := change.(templates.BuildIndex)
		table := s.lab.Catalog.Table(build.Table)
		if !builds || table == nil {
			continue
		}
		x, err := s.candidate(table, build.Index)
		if err != nil {
			return err
		}
		if x.planned = x.planned || planned; x.offer == nil {
			x.offer = &finding
		}
		x.serves = lists.With(x.serves, serves...)
		for _, f := range serves {
			f.statement.tables = lists.With(f.statement.tables, table.Root())
			if i < len(finding.Changes) &&
				slices.ContainsFunc(f.findings, func(own pipeline.Finding) bool { return own.ID == finding.ID }) {
				f.needs = lists.With(f.needs, x)
			}
		}
	}
	return nil
}
