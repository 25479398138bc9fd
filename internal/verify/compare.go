package verify

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"schemagen/internal/verify/measure"
)

// Verdicts rest on counted work, which load on the machine cannot change. Its unit is a page.
const (
	rowsPerPage       = 10
	pagesPerRoundTrip = 100
	// Work must change by this factor to count. The factor for writes is larger, since indexes and triggers
	// are expected to slow them.
	realFactor, realFactorForWrites = 1.5, 3
	// A smaller factor counts as a gain if it saves about a millisecond, as when one part of a large query speeds up.
	partFactor, largeSaving = 1.1, 1000
	// A loss counts when it is as large as that saving, or a tenth as large and by this factor.
	cliffFactor, smallestLoss = 10, 100
	// fixedWork stands for what any statement costs, so that a page or two saved is no gain.
	fixedWork = 2
	// timings bounds how often a pair is timed again when the clock disagrees with the counts.
	timings = 3
)

var effort = measure.Effort{Runs: 9, Time: 100 * time.Millisecond}

// side is one half of a pair: a run, and the work and time that it took.
type side struct {
	Run
	measure.Work
	timed    measure.Run
	timedOut bool
}

func (r Run) count(ctx context.Context) (s side, err error) {
	s.Run = r
	s.timed, s.Work, err = r.Call.Count(ctx, r.Conn)
	if s.timedOut = measure.SQLState(err) == measure.TimedOut; s.timedOut {
		return s, ctx.Err()
	}
	return s, err
}

func (s side) work() float64 {
	if s.timedOut {
		return math.MaxInt64
	}
	return fixedWork + float64(s.Pages) + float64(s.Rows)/rowsPerPage + float64(s.RoundTrips)*pagesPerRoundTrip
}

// retime keeps the quicker of two measurements, since load only ever adds time.
func (s *side) retime(ctx context.Context) {
	if s.timedOut {
		return
	}
	if run, err := s.Call.Measure(ctx, s.Conn, effort); err == nil {
		run.Time, run.Fastest = min(run.Time, s.timed.Time), min(run.Fastest, s.timed.Fastest)
		s.timed = run
	}
}

// pair is one call before and after.
type pair struct {
	subject       *Subject
	before, after side
	rewritten     bool
	answer        string
}

func (p *pair) gain() float64 { return p.before.work() / p.after.work() }

func (p *pair) lessWork() bool {
	return p.gain() >= realFactor || p.gain() >= partFactor && p.before.work()-p.after.work() >= largeSaving
}

func (p *pair) moreWork() bool {
	if p.subject.Writes() && !p.after.timedOut {
		return p.after.Rows > realFactorForWrites*p.before.Rows+smallestLoss*rowsPerPage && !p.before.timedOut
	}
	return p.after.work() > min(realFactor*p.before.work()+largeSaving, cliffFactor*p.before.work()+smallestLoss)
}

// slowerBy reports whether even the fastest run after takes a factor longer, and a margin more.
func (p *pair) slowerBy(factor float64, margin time.Duration) bool {
	return !p.before.timedOut &&
		(p.after.timedOut || p.after.timed.Fastest > time.Duration(factor*float64(p.before.timed.Fastest))+margin)
}

// change compares the counted work. If the measured times clearly disagree, it reports no change.
func (p *pair) change() Change {
	switch {
	case p.lessWork() && !p.slowerBy(2, time.Millisecond):
		return Faster
	case p.moreWork() && p.slowerBy(1.2, 0):
		return Slower
	}
	return Unchanged
}

func (p *pair) time(ctx context.Context) {
	for range timings {
		p.before.retime(ctx)
		p.after.retime(ctx)
		if p.change() != Unchanged || !p.lessWork() && !p.moreWork() {
			return
		}
	}
}

func byGain(a, b *pair) int { return cmp.Compare(a.gain(), b.gain()) }

func bestFirst(pairs []*pair) []*pair {
	return slices.SortedStableFunc(slices.Values(pairs), func(a, b *pair) int { return byGain(b, a) })
}

func (p *pair) measurement(timeout time.Duration) Measurement {
	cost := func(s side) Cost {
		if s.timedOut {
			return Cost{MS: float64(timeout.Milliseconds()), TimedOut: true}
		}
		return Cost{MS: s.timed.MS(), Buffers: s.Pages, Rows: s.Rows, RoundTrips: s.RoundTrips,
			Plan: s.timed.Plan.String()}
	}
	return Measurement{
		Name: p.subject.Name, Position: p.subject.Position, Before: cost(p.before), After: cost(p.after),
		Change: p.change(), Rewritten: p.rewritten, Answer: p.answer,
	}
}

func label(subject *Subject) string { return cmp.Or(subject.Name, subject.Position.String()) }
