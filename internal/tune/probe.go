package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
	"schemagen/internal/verify"
	"schemagen/internal/verify/measure"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	// A plan is given up once it takes this many times as long as the baseline, and some more.
	patience, grace = 4, time.Second
	// These shares of the budget bound a statement's first run, and its later ones if that ran out of time.
	firstRunShare, laterRunShare = 0.4, 0.1
	// promisingShare is the share of the planner's cost under which a plan that no one asked about is run.
	promisingShare = 0.95
)

func keyOf(indexes []*index) string {
	return fmt.Sprint(slices.Sorted(slices.Values(lists.Map(indexes, func(x *index) int { return x.number }))))
}

func (s *search) candidatesAmong(names []string) []*index {
	var found []*index
	for _, name := range names {
		if x := s.byName[name]; x != nil {
			found = lists.With(found, x)
		}
	}
	return found
}

// Everything that was built stays. A set is measured by dropping the others in a transaction that is rolled back.
func (s *search) dropAllBut(visible []*index, tables []*catalog.Table) string {
	var drops strings.Builder
	for _, x := range s.indexes {
		if x.built() && slices.Contains(tables, x.table.Root()) && !slices.Contains(visible, x) {
			drops.WriteString(x.drop)
		}
	}
	return drops.String()
}

// with runs work while the tables of some forms have only the visible candidates.
func (s *search) with(ctx context.Context, visible []*index, forms []*form, work func() error) error {
	var tables []*catalog.Table
	for _, f := range forms {
		tables = lists.With(tables, f.statement.tables...)
	}
	err := measure.RolledBack(ctx, s.conn, func() error {
		if _, err := s.conn.Exec(ctx, s.dropAllBut(visible, tables)); err != nil {
			return err
		}
		return work()
	})
	return cmp.Or(err, s.vacuum(ctx))
}

// vacuum clears away what rolled-back writes have left, which would spoil index-only scans.
func (s *search) vacuum(ctx context.Context) error {
	if len(s.dirty) == 0 || s.conn.PgConn().TxStatus() != 'I' {
		return nil
	}
	_, err := s.conn.Exec(ctx, "VACUUM "+strings.Join(lists.Map(s.dirty, catalog.Name.SQL), ", "))
	s.dirty = nil
	return err
}

// probe finds the plans of some forms under a set of indexes, and runs those that are new.
// Unless it must be sure, it passes over a new plan that the planner itself finds no better.
func (s *search) probe(ctx context.Context, visible []*index, forms []*form, sure bool) error {
	key := func(f *form) string {
		return keyOf(filter(visible, f.statement.touches))
	}
	forms = filter(forms, func(f *form) bool { return f.rejected == "" && lists.All(f.needs, within(visible)) })
	if unknown := filter(forms, func(f *form) bool { return f.byIndexes[key(f)] == nil }); len(unknown) > 0 {
		err := s.with(ctx, visible, unknown, func() error {
			for _, f := range unknown {
				worthwhile := math.Inf(1)
				if known := f.predict(within(visible)); known != nil && !sure && !known.timedOut {
					worthwhile = known.estimate * promisingShare
				}
				t, err := s.look(ctx, f, worthwhile)
				if err != nil {
					return err
				}
				f.byIndexes[key(f)] = t
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, f := range forms {
		if t := f.byIndexes[key(f)]; t != nil {
			f.adopt(t, visible)
		}
	}
	return nil
}

// adopt records that the planner chose a trial from among all that some indexes allow.
func (f *form) adopt(t *trial, visible []*index) {
	f.trials = lists.With(f.trials, t)
	for _, other := range f.trials {
		if other != t && other.estimate <= t.estimate && lists.All(other.uses, within(visible)) {
			t.estimate = math.Nextafter(other.estimate, math.Inf(-1))
		}
	}
	for _, x := range slices.Concat(t.uses, f.needs) {
		x.users = lists.With(x.users, f.statement)
	}
}

func (f *form) calls() []measure.Query {
	calls := slices.Clone(f.statement.Subject.Calls)
	for i := range calls {
		calls[i].SQL = f.query.Runnable
	}
	return calls
}

// look returns the trial of a form's plan in the database as it now is. It returns nil if the form fails,
// or if the plan is new and its estimate is not under a given one.
func (s *search) look(ctx context.Context, f *form, worthwhile float64) (*trial, error) {
	st, t, shape := f.statement, &trial{form: f}, ""
	var names []string
	for _, call := range f.calls() {
		plan, err := call.Plan(ctx, s.conn)
		if err != nil {
			return nil, s.refuse(ctx, f, err)
		}
		shape, t.estimate, names = shape+plan.Shape(), t.estimate+plan.Cost, append(names, plan.Indexes()...)
	}
	if known := f.byShape[shape]; known != nil && !st.hidden {
		known.estimate = t.estimate
		return known, nil
	}
	if t.estimate >= worthwhile && !st.hidden {
		return nil, nil //nolint:nilnil // As the comment says.
	}
	if err := s.execute(ctx, t); err != nil {
		return nil, s.refuse(ctx, f, err)
	}
	for _, r := range t.runs {
		if st.hidden {
			names = append(names, r.Indexes...)
		}
	}
	if t.uses = s.candidatesAmong(names); st.hidden {
		shape += keyOf(t.uses)
	}
	// The runs of a write differ by the upkeep of indexes, which is counted apart.
	if known := f.byShape[shape]; known != nil && !t.slower {
		known.work = min(known.work, t.work)
		return known, nil
	}
	f.byShape[shape] = t
	return t, nil
}

// refuse gives up a form that fails. The error is that of a lost session.
func (s *search) refuse(ctx context.Context, f *form, err error) error {
	if err := s.lost(ctx); err != nil {
		return err
	}
	if f.rejected = "it fails: " + measure.Discreet(err); !f.isRewrite() {
		f.statement.Unusable = measure.Discreet(err)
	}
	return nil
}

func (s *search) timeoutFor(f *form) time.Duration {
	switch baseline := f.statement.baseline; {
	case baseline == nil:
		return min(s.lab.Timeout(), time.Duration(firstRunShare*float64(s.limits.Budget)))
	case baseline.timedOut:
		return min(baseline.longest(), time.Duration(laterRunShare*float64(s.limits.Budget)))
	case f.isRewrite():
		return min(s.lab.Timeout(), baseline.longest()+grace)
	default:
		return patience*baseline.longest() + grace
	}
}

func (s *search) execute(ctx context.Context, t *trial) error {
	st, timeout := t.form.statement, s.timeoutFor(t.form)
	calls := t.form.calls()
	for i, call := range calls {
		call.Setup += fmt.Sprintf("SET LOCAL statement_timeout = %d;", max(1, timeout.Milliseconds()))
		measured, work, err := call.Count(ctx, s.conn)
		if measure.SQLState(err) == measure.TimedOut && ctx.Err() == nil {
			// A page of work takes about a microsecond.
			t.timedOut, t.work, t.runs = true, float64(timeout.Microseconds()), []run{{Run: measure.Run{Time: timeout}}}
			if st.baseline != nil && st.baseline.timedOut {
				t.work = st.baseline.work
			} else if st.baseline != nil {
				t.slower, t.work = true, max(t.work, patience*st.baseline.work)
			}
			return nil
		}
		if err != nil {
			return err
		}
		t.runs, t.work = append(t.runs, run{measured, work}), t.work+work.Total()/float64(len(calls))
		if st.baseline != nil && !st.baseline.timedOut {
			t.slower = t.slower || measure.ClearlyMore(st.baseline.runs[i].Work, work, st.Writes())
		}
		const fewRows = 100
		if st.Writes() && measured.Plan.RowsHandled() > fewRows {
			for name := range work.Tables {
				s.dirty = lists.With(s.dirty, name)
			}
		}
	}
	return nil
}

// builtSQL lists the indexes that a statement has made: one that is named, and those of its partitions.
const builtSQL = `
	WITH RECURSIVE tree (id) AS (
		SELECT $1::text::regclass::oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id)
	SELECT array_agg(relname::text), sum(pg_relation_size(id))::float8 FROM tree JOIN pg_class ON oid = id`

// build makes an index in the quickest way. One that the server refuses is rejected.
func (s *search) build(ctx context.Context, x *index) error {
	s.show("trying " + x.String())
	var names []string
	var bytes float64
	var drop string
	err := s.installExtensions(ctx, x)
	parts := []*catalog.Table{x.table}
	if x.table.PartitionKey == nil {
		parts = pattern.LocalLeaves(x.table)
	}
	for _, part := range parts {
		if err != nil {
			break
		}
		// A plan names an index without its schema, so no two may have the same name.
		name := s.input.BuildIndex(part, x.spec).QualifiedName()
		for s.byName[name.Name] != nil {
			name = s.input.BuildIndex(part, x.spec).QualifiedName()
		}
		script := "CREATE INDEX " + quote.Ident(name.Name) + " ON " + part.Name.SQL() + " " + x.body + ";"
		if slices.ContainsFunc(x.spec.Keys, func(key templates.IndexKey) bool { return key.Column == "" }) &&
			x.spec.Predicate == "" {
			script += "ANALYZE " + part.Name.SQL()
		}
		var own []string
		var size float64
		if _, err = s.conn.Exec(ctx, script); err == nil {
			err = s.conn.QueryRow(ctx, builtSQL, name.SQL()).Scan(&own, &size)
			names, bytes, drop = append(names, own...), bytes+size, drop+"DROP INDEX "+name.SQL()+";"
		}
	}
	if err := s.lost(ctx); err != nil {
		return err
	}
	if err != nil {
		x.rejected = "it cannot be built: " + measure.Discreet(err)
		_, err = s.conn.Exec(ctx, drop)
		return err
	}
	x.bytes, x.drop = bytes, drop
	for _, name := range names {
		s.byName[name] = x
	}
	return nil
}

func (s *search) installExtensions(ctx context.Context, x *index) error {
	if x.offer == nil {
		return nil
	}
	_, err := s.lab.Database.Prepare(ctx, s.conn, x.offer.Steps)
	return err
}

// compare checks a trial's answers against those of the statement's own text under another trial's indexes.
// It returns how they compare, or "" if one of them ran out of time or room.
func (s *search) compare(ctx context.Context, original, other *trial, visible []*index) (answer string, same bool) {
	if original.timedOut {
		return "", true
	}
	st := original.form.statement
	timeout := fmt.Sprintf("SET LOCAL statement_timeout = %d;", s.timeoutFor(st.forms[0]).Milliseconds())
	answer = verify.SameRows
	for i, call := range original.form.calls() {
		changed := other.form.calls()[i]
		call.Setup = s.dropAllBut(original.uses, st.tables) + timeout + call.Setup
		changed.Setup = s.dropAllBut(visible, st.tables) + timeout + changed.Setup
		sameness, err := verify.CompareAnswers(ctx, st.Subject,
			verify.Run{Conn: s.conn, Call: call}, verify.Run{Conn: s.conn, Call: changed})
		switch {
		case err != nil:
			return "", true
		case sameness.Difference != "":
			return sameness.Difference, false
		case sameness.Loosely:
			answer = verify.SameButForTies
		}
	}
	return answer, true
}
