package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/lists"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/sandbox"
)

// Prove measures a plan that was made under some settings. With no server, nothing is checked.
func Prove(
	ctx context.Context, server *pgserver.Server, cfg config.Config, plan *pipeline.Plan, options Options,
) (report *Report, err error) {
	report = newReport(plan, options)
	if server == nil {
		return report.closed("a YugabyteDB plan needs a YugabyteDB server: pass --database-url"), nil
	}
	report.Server = fmt.Sprintf("PostgreSQL %d", server.Version)
	if server.Yugabyte {
		report.Server = "YugabyteDB, based on " + report.Server
	}
	if server.Yugabyte != plan.Server().Yugabyte {
		return report.closed("the plan is for the dialect " + plan.Dialect + ", and the server is " +
			report.Server), nil
	}
	lab, err := OpenLab(ctx, server, cfg, plan, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lab.Close(ctx)) }()
	if err := lab.prove(ctx, report); err != nil {
		return nil, err
	}
	report.Data, report.NotRun = lab.Data, lab.NotRun()
	report.LeftOut = append(report.LeftOut, lab.Sandbox.LeftOut...)
	return report.closed("it does not arise once the other findings and the scratch partitions are in place"), nil
}

func newReport(plan *pipeline.Plan, options Options) *Report {
	report := &Report{
		Plan: plan, Findings: []*Proof{}, Slower: []Measurement{}, LeftOut: []sqltext.Skipped{},
		NotRun: []sqltext.Skipped{},
		Data:   Data{Kind: "synthetic", Seed: options.Seed, Statistics: len(plan.Stats) > 0},
	}
	for _, finding := range plan.Findings {
		proof := &Proof{Finding: finding, Evidence: Evidence{Measurements: []Measurement{}}}
		if !Measurable(finding) {
			proof.decide(NotChecked, "it is advice, with nothing to run")
		}
		report.Findings = append(report.Findings, proof)
	}
	return report
}

// closed marks each finding that has no verdict yet as not checked.
func (r *Report) closed(why string) *Report {
	for _, proof := range r.Findings {
		proof.decide(NotChecked, why)
	}
	return r
}

// prove tries what generate would write, and then the held findings on top of that, as if allowed in a later run.
func (l *Lab) prove(ctx context.Context, report *Report) error {
	first, err := l.begin(ctx, l.Database, l.Plan, report, false)
	if err == nil {
		err = first.apply(ctx)
	}
	if err != nil {
		return err
	}
	// Trials can run side by side if they share no database.
	apart := l.Sandbox.Server.HasTemplateDatabases() && l.Database.Remote == nil && runtime.GOMAXPROCS(0) > 1
	trials := []*trial{first}
	if slices.ContainsFunc(l.Plan.Findings, func(finding pipeline.Finding) bool { return finding.Held }) {
		second, err := l.beginHeld(ctx, first, report, apart)
		if err != nil {
			return err
		}
		trials = append(trials, second)
	}
	measure := func(t *trial, ctx context.Context) error {
		if t != first {
			if err := t.apply(ctx); err != nil {
				return err
			}
		}
		return t.measure(ctx)
	}
	for _, stage := range []func(*trial, context.Context) error{measure, (*trial).undo} {
		var group errgroup.Group
		if !apart {
			group.SetLimit(1)
		}
		for _, t := range trials {
			group.Go(func() error { return stage(t, ctx) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	for _, t := range trials {
		for _, slower := range t.slower {
			if !slices.ContainsFunc(report.Slower, slower.sameQuery) {
				report.Slower = append(report.Slower, slower)
			}
		}
		for i, subject := range l.Subjects {
			subject.Unusable = cmp.Or(subject.Unusable, t.Subjects[i].Unusable)
		}
	}
	return nil
}

// beginHeld starts the trial of the held findings. If it is to run apart, it shares nothing that the first changes.
func (l *Lab) beginHeld(ctx context.Context, first *trial, report *Report, apart bool) (*trial, error) {
	cfg := l.cfg
	cfg.Allow = slices.Clone(cfg.Allow)
	for _, finding := range l.Plan.Findings {
		if finding.Held {
			cfg.Allow = append(cfg.Allow, finding.ID)
		}
	}
	later, err := Later(l.Plan).Plan(cfg)
	if err != nil {
		return nil, err
	}
	own, before := *l, first.after
	if apart {
		own.Subjects = lists.Map(l.Subjects, func(subject *Subject) *Subject { return new(*subject) })
		own.options.Progress = func(string, int, int) {}
		if before, err = before.Clone(ctx); err != nil {
			return nil, err
		}
	}
	return own.begin(ctx, before, later, report, true, first)
}

// begin makes the trial of a plan on a copy of a database, which the earlier trials have shaped.
func (l *Lab) begin(
	ctx context.Context, before *sandbox.Database, plan *pipeline.Plan, report *Report, held bool, earlier ...*trial,
) (t *trial, err error) {
	t = &trial{Lab: l, before: before}
	for _, finding := range plan.Findings {
		// A finding that is held for a table's unknown partitions is not held once the scratch ones are known.
		i := slices.IndexFunc(report.Findings, func(p *Proof) bool {
			return p.ID == finding.ID && (!held || p.Held && !earlier[0].tries(p))
		})
		switch {
		case i >= 0 && !finding.Held && Measurable(finding):
			t.candidates = append(t.candidates, &candidate{Proof: report.Findings[i], steps: finding.Steps})
		case finding.Writable():
			// It follows from a finding on trial, and is measured with it but not reported.
			t.candidates = append(t.candidates, &candidate{Proof: &Proof{Finding: finding}, steps: finding.Steps})
		}
	}
	t.after, err = l.copyOf(ctx, before, earlier)
	return t, err
}

// copyOf clones a database. YugabyteDB has no templates, so there it is built again in the same way.
func (l *Lab) copyOf(ctx context.Context, database *sandbox.Database, earlier []*trial) (*sandbox.Database, error) {
	l.options.Progress("copying the database", 0, 0)
	if l.Sandbox.Server.HasTemplateDatabases() {
		return database.Clone(ctx)
	}
	return l.rebuild(ctx, earlier)
}

func (l *Lab) rebuild(ctx context.Context, earlier []*trial) (_ *sandbox.Database, err error) {
	again := *l
	if again.Database, err = l.Sandbox.Load(ctx, l.statements); err != nil {
		return nil, err
	}
	err = again.loadData(ctx)
	for _, t := range earlier {
		repeat := trial{Lab: l, after: again.Database}
		for _, c := range t.candidates {
			repeat.candidates = append(repeat.candidates, &candidate{Proof: &Proof{Finding: c.Finding}, steps: c.steps})
		}
		err = errors.Join(err, repeat.apply(ctx))
	}
	return again.Database, err
}
