package tune

import (
	"context"
	"slices"

	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

// installHypoPG reports whether the server can plan with indexes that are not built.
func (s *search) installHypoPG(ctx context.Context) bool {
	_, err := s.lab.Database.Prepare(ctx, s.conn, []templates.Step{{Up: "CREATE EXTENSION hypopg SCHEMA public;"}})
	if err == nil {
		_, err = s.conn.Exec(ctx, "SELECT public.hypopg_reset()")
	}
	return err == nil
}

// screen asks the planner whether it would use an index as guessed, and reports whether it would in every case.
// HypoPG cannot speak for partitions, for work that a plan hides, or for an expression, which has no statistics yet.
func (s *search) screen(ctx context.Context, x *index, guesses []guess) (confirmed bool, err error) {
	isExpression := func(key templates.IndexKey) bool { return key.Column == "" }
	if !s.hasHypoPG || x.screened || !x.isBTree() || len(x.table.Children()) > 0 ||
		slices.ContainsFunc(x.spec.Keys, isExpression) {
		return true, nil
	}
	x.screened, confirmed = true, true
	var name string
	if s.conn.QueryRow(ctx, "SELECT indexname FROM public.hypopg_create_index($1)",
		"CREATE INDEX ON "+x.table.Name.SQL()+" "+x.body).Scan(&name) != nil {
		return true, ctx.Err()
	}
	for _, g := range guesses {
		if g.form.statement.hidden {
			continue
		}
		used := false
		err := s.with(ctx, g.uses, []*form{g.form}, func() error {
			for _, call := range g.form.calls() {
				plan, err := call.Plan(ctx, s.conn)
				used = used || err != nil || slices.Contains(plan.Indexes(), name)
			}
			return nil
		})
		if err != nil {
			return false, err
		}
		if !used {
			confirmed, g.form.unwanted[x] = false, true
		}
	}
	_, err = measure.Fetch(ctx, s.conn, "SELECT public.hypopg_reset()")
	return confirmed, err
}
