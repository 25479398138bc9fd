package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"schemagen/analyzer/quote"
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
	// aged is set on a trial of one conversion, as it will be once its rows are spread over the partitions.
	aged bool
}

func (t *trial) tries(proof *Proof) bool {
	return slices.ContainsFunc(t.candidates, func(c *candidate) bool { return c.Proof == proof })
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
	if !t.Sandbox.Server.HasTransactionalDDL() {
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

func (t *trial) applyOne(
	ctx context.Context, conn *pgx.Conn, c *candidate, current measure.Snapshot,
) (_ measure.Snapshot, err error) {
	var loaded bool
	exists := "SELECT to_regclass(" + quote.Regclass(c.TableName.SQL()) + ") IS NOT NULL"
	if err := conn.QueryRow(ctx, exists).Scan(&loaded); err != nil {
		return nil, err
	}
	if !loaded && t.Catalog.Table(c.TableName) != nil {
		c.decide(NotChecked, "its table was left out of the scratch database")
		return current, nil
	}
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
	if !t.Sandbox.Server.HasTableLocks() {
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

// refuse judges a finding whose up step failed. It is not checked if the scratch database lacks what it needs.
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
		suspects := slices.DeleteFunc(slices.Clone(applied), func(c *candidate) bool {
			return !t.affects(c.Finding, subject)
		})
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
	var group errgroup.Group
	group.Go(func() error { return t.before.Vacuum(ctx) })
	group.Go(func() error { return t.after.Vacuum(ctx) })
	return group.Wait()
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
