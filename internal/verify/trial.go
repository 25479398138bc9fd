package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
	"schemagen/templates"
)

// trial compares a database with a copy that some findings have been applied to.
type trial struct {
	*Lab
	before, after         *sandbox.Database
	beforeConn, afterConn *pgx.Conn
	candidates            []*candidate
	// pairs holds each query's calls, unchanged, on both databases.
	pairs  map[*Subject][]*pair
	slower []Measurement
	// aged is set on a trial of one conversion to partitions, some time on.
	aged bool
}

// candidate is a finding on trial.
type candidate struct {
	*Proof
	// steps are as the scratch database runs them.
	steps []templates.Step
	// applied is set once all steps are in; was and is are the schema before and after them.
	applied bool
	was, is measure.Snapshot
}

// indexes returns the qualified names of the new indexes, for a finding that adds nothing else.
func (c *candidate) indexes() []string {
	var names []string
	for _, object := range c.is.Touched(c.was) {
		if _, old := c.was[object]; old || object.Kind != "index" {
			return nil
		}
		names = append(names, object.Name)
	}
	return names
}

// removable returns a candidate's indexes, where they can be dropped for the length of a transaction.
func (t *trial) removable(c *candidate) []string {
	if t.Sandbox.Server.Yugabyte {
		return nil
	}
	return c.indexes()
}

// apply runs the up steps of all candidates on the copy.
func (t *trial) apply(ctx context.Context) error {
	conn, err := t.after.Session(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var current measure.Snapshot
	for i, c := range t.candidates {
		t.options.Progress("applying steps", i, len(t.candidates))
		if current, err = t.applyOne(ctx, conn, c, current); err != nil {
			return err
		}
	}
	return t.analyze(ctx, t.after)
}

func (t *trial) applyOne(ctx context.Context, conn *pgx.Conn, c *candidate, current measure.Snapshot) (_ measure.Snapshot, err error) {
	if c.steps, err = t.after.Prepare(ctx, conn, c.steps); err != nil {
		c.decide(NotChecked, measure.Message(err))
		return current, ctx.Err()
	}
	if c.was = current; current == nil {
		if c.was, err = measure.TakeSnapshot(ctx, conn); err != nil {
			return nil, err
		}
	}
	if len(c.steps) == 0 {
		c.applied, c.is = true, c.was
		return c.is, nil
	}
	size, err := measure.TotalSize(ctx, conn)
	if err != nil {
		return nil, err
	}
	var locks measure.Locks
	if t.Sandbox.Server.Yugabyte {
		err = measure.Up(ctx, conn, c.steps)
	} else {
		locks, err = measure.UpWatched(ctx, conn, c.steps)
	}
	if c.applied, c.Lock = err == nil, locks.Strongest.String(); !c.applied {
		t.refuse(c, err)
	}
	if c.Bytes, err = measure.TotalSize(ctx, conn); err != nil {
		return nil, err
	}
	c.Bytes -= size
	c.is, err = measure.TakeSnapshot(ctx, conn)
	return c.is, err
}

// refuse judges a finding whose up failed. That is not its fault where the scratch database lacks what it needs.
func (t *trial) refuse(c *candidate, err error) {
	if t.Sandbox.Lacks(err) {
		c.decide(NotChecked, "it needs something that was left out: "+measure.Message(err))
		return
	}
	c.decide(Failed, "up fails: "+measure.Message(err))
}

// measure runs the workload on both databases and gives every applied candidate its verdict.
func (t *trial) measure(ctx context.Context) (err error) {
	for _, c := range t.candidates {
		if !t.aged && t.converts(c) {
			if err := t.measureAged(ctx, c); err != nil {
				return err
			}
		}
	}
	if err := t.vacuum(ctx); err != nil {
		return err
	}
	if t.beforeConn, err = t.Session(ctx, t.before); err != nil {
		return err
	}
	defer t.beforeConn.Close(ctx)
	if t.afterConn, err = t.Session(ctx, t.after); err != nil {
		return err
	}
	defer t.afterConn.Close(ctx)

	applied := slices.DeleteFunc(slices.Clone(t.candidates), func(c *candidate) bool { return !c.applied })
	t.pairs = map[*Subject][]*pair{}
	for i, subject := range t.Subjects {
		t.options.Progress("running the workload", i, len(t.Subjects))
		suspects := slices.DeleteFunc(slices.Clone(applied), func(c *candidate) bool { return !t.affects(c.Finding, subject) })
		if len(suspects) == 0 {
			continue
		}
		if err := t.runUnchanged(ctx, subject, suspects); err != nil {
			return fmt.Errorf("%s: %w", subject.Position, err)
		}
	}
	if err := t.vacuum(ctx); err != nil {
		return err
	}
	if err := t.judgeGains(ctx, applied); err != nil {
		return err
	}
	for i, c := range applied {
		t.options.Progress("timing inserts", i, len(applied))
		t.timeInserts(ctx, c)
	}
	return ctx.Err()
}

func (t *trial) vacuum(ctx context.Context) error {
	if err := t.before.Exec(ctx, "VACUUM"); err != nil {
		return err
	}
	return t.after.Exec(ctx, "VACUUM")
}

// runUnchanged checks that a query still works, gives the same rows and is no slower.
func (t *trial) runUnchanged(ctx context.Context, subject *Subject, suspects []*candidate) error {
	// An index cannot change an answer, so it is blamed only when there is nothing else.
	others := slices.DeleteFunc(slices.Clone(suspects), func(c *candidate) bool { return len(c.steps) == 0 || c.indexes() != nil })
	for _, call := range subject.Calls {
		p, broken, err := t.run(ctx, subject, call, "", len(others) > 0)
		if err != nil {
			return err
		}
		if p != nil {
			t.pairs[subject] = append(t.pairs[subject], p)
		}
		if broken != "" {
			blame(firstNonEmpty(others, suspects), Failed, label(subject)+" no longer gives the same answer: "+broken)
		}
	}
	losses := slices.DeleteFunc(slices.Clone(t.pairs[subject]), func(p *pair) bool { return !p.moreWork() })
	if len(losses) == 0 {
		return nil
	}
	worst := slices.MinFunc(losses, byGain)
	if worst.time(ctx); worst.change() != Slower {
		return nil
	}
	slower := worst.measurement(t.options.Timeout)
	t.slower = append(t.slower, slower)
	chosen := slices.DeleteFunc(slices.Clone(t.candidates), func(c *candidate) bool {
		return !usesAny(worst.after, c.is.Without(c.was)) && !usesAny(worst.before, c.was.Without(c.is))
	})
	for _, c := range firstNonEmpty(chosen, others, suspects) {
		c.Measurements = append(c.Measurements, slower)
		c.decide(Regressed, label(subject)+" got slower")
	}
	return nil
}

func blame(candidates []*candidate, verdict Verdict, why string) {
	for _, c := range candidates {
		c.decide(verdict, why)
	}
}

func firstNonEmpty(lists ...[]*candidate) []*candidate {
	return lists[slices.IndexFunc(lists, func(list []*candidate) bool { return len(list) > 0 })]
}

// run counts a call's work before, and its or its rewrite's after. It returns no pair when either
// fails, and says how the answer broke, if it did and that counts. The error is a lost session.
func (t *trial) run(ctx context.Context, subject *Subject, call measure.Query, rewrite string, answerCounts bool) (_ *pair, broken string, err error) {
	p := &pair{subject: subject, rewritten: rewrite != ""}
	before, after := Run{Conn: t.beforeConn, Call: call}, Run{Conn: t.afterConn, Call: call}
	if p.rewritten {
		after.Call.SQL = rewrite
	}
	if p.before, err = before.count(ctx); err != nil {
		subject.Unusable = measure.Message(err)
		return nil, "", t.lost(err)
	}
	if p.after, err = after.count(ctx); err != nil {
		return nil, "it fails: " + measure.Message(err), t.lost(err)
	}
	if p.before.timedOut || p.after.timedOut {
		return p, "", nil
	}
	same, err := CompareAnswers(ctx, subject, before, after)
	switch {
	case err != nil:
	case same.Difference == "" && !same.Loosely:
		p.answer = "same rows"
	case same.Difference == "":
		p.answer = "same rows but for ties"
	case answerCounts:
		p.answer, broken = same.Difference, same.Difference
	}
	return p, broken, t.lost(err)
}

func (t *trial) lost(err error) error {
	if t.beforeConn.IsClosed() || t.afterConn.IsClosed() {
		return err
	}
	return nil
}

// undo runs the down steps, last first, and checks that each finding leaves the schema as it found it.
func (t *trial) undo(ctx context.Context) error {
	conn, err := t.after.Session(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	current, err := measure.TakeSnapshot(ctx, conn)
	if err != nil {
		return err
	}
	for i, c := range slices.Backward(t.candidates) {
		t.options.Progress("rolling back", len(t.candidates)-1-i, len(t.candidates))
		if !c.applied || len(c.steps) == 0 {
			continue
		}
		failure, earlier := measure.Down(ctx, conn, c.steps), current
		if current, err = measure.TakeSnapshot(ctx, conn); err != nil {
			return err
		}
		// What other findings left behind is not this one's fault.
		own := slices.Concat(c.was.Touched(c.is), earlier.Touched(current))
		difference := c.was.Only(own).Diff(current.Only(own))
		c.RollsBack = new(failure == nil && difference == "")
		if failure != nil {
			c.decide(Failed, "down fails: "+measure.Message(failure))
		} else if difference != "" {
			c.decide(Failed, "after down, "+difference)
		}
	}
	return nil
}
