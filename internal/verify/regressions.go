package verify

import (
	"context"
	"fmt"
	"slices"

	"schemagen/internal/verify/measure"
)

// runUnchanged checks that a query still works, gives the same rows and is no slower.
func (t *trial) runUnchanged(ctx context.Context, subject *Subject, suspects []*candidate) error {
	// An index cannot change an answer, so it is blamed only when there is nothing else.
	others := slices.DeleteFunc(slices.Clone(suspects), func(c *candidate) bool {
		changed := c.is.Touched(c.was)
		return len(c.steps) == 0 || len(changed) > 0 && len(indexesAmong(changed)) == len(changed)
	})
	for _, call := range subject.Calls {
		if len(others) == 0 && t.unaffected(ctx, subject, call, suspects) {
			continue
		}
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
	chosen := slices.DeleteFunc(slices.Clone(t.candidates), func(c *candidate) bool {
		return !usesAny(worst.after, indexesAmong(c.is.Without(c.was))) &&
			!usesAny(worst.before, indexesAmong(c.was.Without(c.is)))
	})
	if subject.Writes() {
		// A slow trigger also uses the indexes that it finds, which are not to blame.
		triggers := slices.DeleteFunc(slices.Clone(others), func(c *candidate) bool { return !c.addsTrigger() })
		used := slices.DeleteFunc(slices.Clone(triggers), func(c *candidate) bool {
			return !slices.Contains(chosen, c)
		})
		chosen = firstNonEmpty(used, triggers, chosen, others, suspects)
	}
	chosen, err := t.narrowToDrops(ctx, worst, chosen)
	if err != nil {
		return err
	}
	rescued, err := t.rescuedByRewrite(ctx, worst)
	slower := worst.measurement(t.options.Timeout)
	for _, c := range firstNonEmpty(chosen, others, suspects) {
		if rescued {
			c.note(fmt.Sprintf("%s is %.0fx slower until it is changed to its rewrite", label(subject),
				slower.After.MS/slower.Before.MS))
			continue
		}
		c.Measurements = append(c.Measurements, slower)
		c.decide(Regressed, label(subject)+" got slower")
	}
	if !rescued {
		t.slower = append(t.slower, slower)
	}
	return err
}

// unaffected holds for a read that no finding names and whose plan is as it was, so that it need not be run.
func (t *trial) unaffected(ctx context.Context, subject *Subject, call measure.Query, indexes []*candidate) bool {
	names := func(c *candidate) bool { _, serves := Served(c.Finding, subject); return serves }
	if subject.Writes() || subject.checks != nil || slices.ContainsFunc(indexes, names) {
		return false
	}
	before, beforeErr := call.Plan(ctx, t.beforeConn)
	after, afterErr := call.Plan(ctx, t.afterConn)
	return beforeErr == nil && afterErr == nil && !before.Opaque() && before.Shape() == after.Shape()
}

// narrowToDrops returns the suspects whose index drop alone slows the query, if there are any.
// A join may use many dropped indexes and miss only one.
func (t *trial) narrowToDrops(ctx context.Context, slowed *pair, suspects []*candidate) ([]*candidate, error) {
	if len(suspects) < 2 || !t.Sandbox.Server.HasTransactionalDDL() {
		return suspects, nil
	}
	var guilty []*candidate
	for _, c := range suspects {
		gone := c.was.Without(c.is)
		if len(gone) != 1 || gone[0].Kind != "index" || len(c.is.Without(c.was)) > 0 {
			continue
		}
		alone, run := pair{subject: slowed.subject, before: slowed.before}, slowed.before.Run
		run.without = []string{gone[0].Name}
		var err error
		alone.after, err = run.count(ctx)
		if err != nil {
			return suspects, t.lost(err)
		}
		if alone.moreWork() {
			guilty = append(guilty, c)
		}
	}
	return firstNonEmpty(guilty, suspects), nil
}

// rescuedByRewrite reports whether a query that got slower has a rewrite that is as fast as the query was before.
func (t *trial) rescuedByRewrite(ctx context.Context, slowed *pair) (bool, error) {
	for _, finding := range t.Plan.Findings {
		if query, _ := Served(finding, slowed.subject); query.RewriteSQL != "" {
			p, broken, err := t.run(ctx, slowed.subject, slowed.before.Call, query.RewriteSQL, true)
			if err != nil || p != nil && broken == "" && !p.moreWork() {
				return err == nil, err
			}
		}
	}
	return false, nil
}

func (c *candidate) addsTrigger() bool {
	return slices.ContainsFunc(c.is.Without(c.was), func(object measure.Object) bool {
		return object.Kind == "trigger"
	})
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
func (t *trial) run(
	ctx context.Context, subject *Subject, call measure.Query, rewrite string, answerCounts bool,
) (_ *pair, broken string, err error) {
	p := &pair{subject: subject, rewritten: rewrite != ""}
	before, after := Run{Conn: t.beforeConn, Call: call}, Run{Conn: t.afterConn, Call: call}
	if p.rewritten {
		after.Call.SQL = rewrite
	}
	if p.before, err = before.count(ctx); err != nil {
		subject.Unusable = measure.Discreet(err)
		return nil, "", t.lost(err)
	}
	if p.after, err = after.count(ctx); err != nil {
		return nil, "it fails: " + measure.Discreet(err), t.lost(err)
	}
	// With nothing new but indexes, the same plan gives the same rows.
	samePlan := !answerCounts && p.before.timed.Plan.Shape() == p.after.timed.Plan.Shape() && !p.lessWork()
	if p.before.timedOut || p.after.timedOut || samePlan {
		return p, "", nil
	}
	same, err := CompareAnswers(ctx, subject, before, after)
	switch {
	case err != nil:
	case same.Difference == "" && !same.Loosely:
		p.answer = SameRows
	case same.Difference == "":
		p.answer = SameButForTies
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
