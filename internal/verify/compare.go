package verify

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"schemagen/internal/verify/measure"
)

// timings bounds how often a pair is timed again when the clock disagrees with the counts, on which verdicts rest.
const timings = 3

var effort = measure.Effort{Runs: 5, Time: 50 * time.Millisecond}

// side is one half of a pair: a run, and the work and time that it took.
type side struct {
	Run
	measure.Work
	timed    measure.Run
	timedOut bool
}

func (r Run) count(ctx context.Context) (s side, err error) {
	s.Run = r
	err = r.asItWouldBe(ctx, func() (err error) {
		s.timed, s.Work, err = r.Call.Count(ctx, r.Conn)
		return err
	})
	if s.timedOut = measure.SQLState(err) == measure.TimedOut; s.timedOut {
		return s, ctx.Err()
	}
	return s, err
}

func (s side) work() float64 {
	if s.timedOut {
		return math.MaxInt64
	}
	return s.Total()
}

// retime keeps the quicker of two measurements, since load only ever adds time.
func (s *side) retime(ctx context.Context) {
	if s.timedOut {
		return
	}
	_ = s.asItWouldBe(ctx, func() error { // If it fails, the first time stands.
		run, err := s.Call.Measure(ctx, s.Conn, effort)
		if err == nil {
			run.Time, run.Fastest = min(run.Time, s.timed.Time), min(run.Fastest, s.timed.Fastest)
			s.timed = run
		}
		return err
	})
}

// asItWouldBe runs work while the indexes that the run goes without are gone.
func (r Run) asItWouldBe(ctx context.Context, work func() error) error {
	if len(r.without) == 0 {
		return work()
	}
	return measure.RolledBack(ctx, r.Conn, func() error {
		if err := dropIndexes(ctx, r.Conn, r.without); err != nil {
			return err
		}
		return work()
	})
}

// pair is one call before and after.
type pair struct {
	subject       *Subject
	before, after side
	rewritten     bool
	answer        string
}

func (p *pair) gain() float64 { return p.before.work() / p.after.work() }

func (p *pair) lessWork() bool { return measure.ClearlyLess(p.before.work(), p.after.work()) }

func (p *pair) moreWork() bool {
	return !p.before.timedOut &&
		(p.after.timedOut || measure.ClearlyMore(p.before.Work, p.after.Work, p.subject.Writes()))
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
		return CostOf(s.timed, s.Work)
	}
	return Measurement{
		Name: p.subject.Name, Position: p.subject.Position, Before: cost(p.before), After: cost(p.after),
		Change: p.change(), Rewritten: p.rewritten, Answer: p.answer,
	}
}

// CostOf is a run as a report shows it.
func CostOf(run measure.Run, work measure.Work) Cost {
	return Cost{
		MS: run.MS(), Buffers: work.Pages, Rows: work.Rows, RoundTrips: work.RoundTrips, Plan: run.Plan.String(),
	}
}

func label(subject *Subject) string { return cmp.Or(subject.Name, subject.Position.String()) }
