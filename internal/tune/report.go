package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify"
	"schemagen/internal/verify/measure"
)

// Ending says why a search ended.
type Ending string

// The endings.
const (
	Finished    Ending = "finished"
	OutOfTime   Ending = "out of time"
	Interrupted Ending = "interrupted"
)

// Report is the result of a search. Its JSON form is the output of tune --format json.
type Report struct {
	Server  string      `json:"server"`
	Data    verify.Data `json:"data"`
	HypoPG  bool        `json:"hypopg"`
	Ending  Ending      `json:"ending"`
	Seconds float64     `json:"seconds"`
	// Before and After are the work of all calls, with the upkeep of the new indexes.
	Before float64 `json:"work_before"`
	After  float64 `json:"work_after"`
	// Bytes is the size of the new indexes.
	Bytes    int64   `json:"bytes"`
	MaxBytes *uint64 `json:"max_bytes,omitempty"`
	// Queries has the statement that saves most work first.
	Queries []verify.Measurement `json:"queries"`
	Kept    []Fix                `json:"kept"`
	Lost    []Fix                `json:"lost"`
	// Skipped was not understood, LeftOut is what the scratch database lacks, and NotRun was not measured.
	Skipped []sqltext.Skipped `json:"skipped"`
	LeftOut []sqltext.Skipped `json:"left_out"`
	NotRun  []sqltext.Skipped `json:"not_run"`

	Lock *lock.Lock `json:"-"`
}

// Fix is an index, a rewrite or a statistic that was tried.
type Fix struct {
	Message string `json:"message"`
	// Why says which statements it is for, or why it lost.
	Why   string `json:"reason"`
	Bytes int64  `json:"bytes,omitempty"`
	// Planned is set if the untuned plan has it.
	Planned bool `json:"in_untuned_plan"`
	// Rewrite is the query's new text.
	Rewrite string `json:"rewrite,omitempty"`
}

func (s *search) report(ending Ending) *Report {
	r := &Report{
		Server: fmt.Sprintf("PostgreSQL %d", s.lab.Sandbox.Server.Version), Data: s.lab.Data, HypoPG: s.hasHypoPG,
		Ending: ending, Seconds: time.Since(s.start).Round(100 * time.Millisecond).Seconds(),
		MaxBytes: s.limits.MaxBytes, Kept: []Fix{}, Lost: []Fix{}, Lock: s.lock(),
		Skipped: s.lab.Plan.Skipped, LeftOut: append([]sqltext.Skipped{}, s.lab.Sandbox.LeftOut...),
		NotRun: s.lab.NotRun(),
	}
	saved := func(st *statement) float64 { return (st.baseline.work - s.best.trials[st].work) * st.Query.Calls }
	for _, st := range slices.SortedStableFunc(slices.Values(s.statements), func(a, b *statement) int {
		return cmp.Compare(saved(b), saved(a))
	}) {
		if !st.Nested() {
			r.Before += st.baseline.work * st.Query.Calls
			r.After += s.best.trials[st].work * st.Query.Calls
		}
		r.Queries = append(r.Queries, s.measurement(st))
	}
	for _, x := range s.best.indexes {
		for _, u := range x.upkeep {
			r.After += u.work * u.statement.Query.Calls
		}
	}
	s.reportIndexes(r)
	s.reportRewrites(r)
	for _, c := range s.statistics {
		switch fix := (Fix{Message: c.Message, Planned: c.planned, Why: c.rejected}); {
		case c.kept():
			fix.Why = notMeasured
			if c.speedup > 0 {
				fix.Why = "for " + labels(c.serves)
			}
			r.Kept = append(r.Kept, fix)
		case c.rejected != "":
			r.Lost = append(r.Lost, fix)
		}
	}
	return r
}

const notMeasured = "kept as planned, since it was not measured"

func labels(statements []*statement) string {
	const shown = 4
	names := lists.With(nil, lists.Map(statements, (*statement).label)...)
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(names, ", ")
}

// measurement shows the call that took the most work before.
func (s *search) measurement(st *statement) verify.Measurement {
	before, after := st.baseline, s.best.trials[st]
	call := 0
	for i := range min(len(before.runs), len(after.runs)) {
		if before.runs[i].Total() > before.runs[call].Total() {
			call = i
		}
	}
	cost := func(t *trial) verify.Cost {
		c := verify.CostOf(t.runs[call].Run, t.runs[call].Work)
		if t.timedOut {
			return verify.Cost{MS: c.MS, TimedOut: true}
		}
		return c
	}
	m := verify.Measurement{
		Name: st.Name, Position: st.Position, Before: cost(before), After: cost(after), Change: verify.Unchanged,
		Rewritten: after.form.isRewrite(), Answer: cmp.Or(after.form.answer, s.best.answers[st]),
	}
	if measure.ClearlyLess(before.work, after.work) {
		m.Change = verify.Faster
	} else if after.slower {
		m.Change = verify.Slower
	}
	return m
}

func (s *search) reportIndexes(r *Report) {
	unjudged := s.unjudged()
	for _, x := range s.indexes {
		fix := Fix{Message: x.String(), Planned: x.planned}
		if x.built() {
			fix.Bytes = int64(x.bytes)
		}
		switch {
		case slices.Contains(s.best.indexes, x):
			fix.Why = "for " + labels(s.usersOf(x))
			r.Kept, r.Bytes = append(r.Kept, fix), r.Bytes+fix.Bytes
		case slices.Contains(unjudged, x):
			fix.Why = notMeasured
			r.Kept = append(r.Kept, fix)
		case x.planned || !x.open():
			fix.Why = s.whyLost(x)
			r.Lost = append(r.Lost, fix)
		}
	}
}

func (s *search) whyLost(x *index) string {
	switch {
	case x.rejected != "":
		return x.rejected
	case !s.fits(x.bytes):
		return "it is larger than --max-size"
	case !x.built():
		return "it was not built, since others promised more for their size"
	case !s.best.considered[x]:
		return "the search ended before it was measured"
	}
	used, helps := false, false
	for _, f := range s.forms() {
		for _, t := range filter(f.trials, func(t *trial) bool { return slices.Contains(t.uses, x) }) {
			if t.slower && !f.isRewrite() {
				return "it makes " + f.statement.label() + " slower"
			}
			used, helps = true, helps || measure.ClearlyLess(f.statement.baseline.work, t.work)
		}
	}
	with := s.newChoice(nil, s.best.indexes)
	score, weighted := with.score(), with.weighted
	with.toggle(x)
	switch {
	case !used:
		return "the planner does not use it"
	case !helps:
		return "it saves too little"
	case len(s.best.indexes) > 0 && (with.score() >= score || with.weighted >= weighted && len(x.upkeep) == 0):
		return "the fixes that were kept do about as well"
	case with.weighted >= weighted && len(x.upkeep) > 0:
		return "it costs writes more than it saves"
	case !s.fits(with.bytes):
		return "others save more within --max-size"
	}
	return "the table has as many indexes as --max-indexes allows"
}

func (s *search) reportRewrites(r *Report) {
	for _, st := range s.all {
		for _, f := range st.forms[1:] {
			messages := lists.Map(f.findings, func(finding pipeline.Finding) string { return finding.Message })
			fix := Fix{Message: strings.Join(messages, "; "), Planned: f.planned}
			switch chosen := s.formOf(st) == f; {
			case chosen:
				fix.Why, fix.Rewrite = "for "+st.label(), f.text
				if s.speedupOf(st) == 0 {
					fix.Why = notMeasured
				}
				r.Kept = append(r.Kept, fix)
			case f.rejected != "" || len(f.trials) > 0:
				fix.Why = cmp.Or(f.rejected, st.label()+" does about as little work without it")
				r.Lost = append(r.Lost, fix)
			}
		}
	}
}
