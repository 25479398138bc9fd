package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/internal/capture"
	"schemagen/internal/config"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify"
	"schemagen/patterns/pattern"
)

const (
	// idleWork is so little that no more candidates are sought for a statement.
	idleWork = 40
	// These shares of the budget end the first measurement of the workload, start the trials of statistics at the
	// latest, end those while indexes are waiting, and end the search so that answers can still be compared.
	baselineEnds, statisticsStart, statisticsEnd, searchEnds = 0.5, 0.6, 0.75, 0.9
)

var errOutOfTime = errors.New("the budget is spent")

// search is the state of one run.
type search struct {
	lab      *verify.Lab
	cfg      config.Config
	conn     *pgx.Conn
	limits   Limits
	start    time.Time
	progress func(task string, done, total int)
	// room is the bytes that the new indexes may take, if limited.
	room    float64
	limited bool
	// stats are those of the scratch database, and input lets the patterns' helpers see them.
	stats     stats.Stats
	input     *pattern.Input
	hasHypoPG bool

	// all holds the statements whose fixes tune decides, and statements those that it has measured.
	all, statements []*statement
	byQuery         map[*workload.Query]*statement
	indexes         []*index
	// weighed counts the indexes that have a size.
	weighed              int
	byDefinition, byName map[string]*index
	shares               map[string]float64
	statistics           []*statistic
	counts               []lock.Count
	// dirty holds the tables to vacuum.
	dirty []catalog.Name
	best  *result
	// settled is set once the rewrites have been weighed.
	settled bool
}

// result is a set of indexes whose every plan has been measured.
type result struct {
	indexes []*index
	trials  map[*statement]*trial
	score   float64
	// considered holds the candidates that had been measured when it was last found to be the best.
	considered map[*index]bool
	// answers says how each statement's rows compare with the baseline's.
	answers map[*statement]string
}

func newSearch(
	ctx context.Context, lab *verify.Lab, cfg config.Config, limits Limits, progress func(string, int, int),
) (*search, error) {
	s := &search{
		lab: lab, cfg: cfg, limits: limits, progress: progress, room: math.Inf(1), limited: limits.MaxBytes != nil,
		byQuery: map[*workload.Query]*statement{}, byDefinition: map[string]*index{}, byName: map[string]*index{},
		shares: map[string]float64{},
	}
	if s.limited {
		s.room = float64(*limits.MaxBytes)
	}
	if err := lab.Database.Vacuum(ctx); err != nil {
		return nil, err
	}
	captured, err := capture.Read(ctx, lab.Database.URL())
	if err != nil {
		return nil, err
	}
	s.stats = captured.Stats
	s.input = &pattern.Input{
		Dialect: lab.Plan.Server(), Catalog: lab.Catalog, Stats: s.stats, Settings: cfg.Settings,
		Filters: &access.Filters{},
	}
	for _, subject := range lab.Subjects {
		if !leftToAnotherFix(lab.Plan, subject) {
			st := &statement{Subject: subject}
			st.addForm(subject.Query)
			s.all, s.byQuery[subject.Query.Query] = append(s.all, st), st
		}
	}
	if s.conn, err = lab.Session(ctx, lab.Database); err != nil {
		return nil, err
	}
	// Parallel workers change which plan is chosen. Each run sets its own timeout.
	_, err = s.conn.Exec(ctx,
		"RESET max_parallel_workers_per_gather; SET statement_timeout = 0; SET maintenance_work_mem = '256MB'")
	s.hasHypoPG = s.installHypoPG(ctx)
	return s, err
}

// leftToAnotherFix holds for a query that the plan rewrites to read something new, such as a derived table.
func leftToAnotherFix(plan *pipeline.Plan, subject *verify.Subject) bool {
	return slices.ContainsFunc(plan.Findings, func(finding pipeline.Finding) bool {
		query, _ := verify.Served(finding, subject)
		return query.MakesRewrite && !finding.Held && !isTunable(finding)
	})
}

func (s *search) fits(bytes float64) bool { return bytes <= s.room }

// lost returns an error once the search cannot go on. A failure is then no candidate's fault.
func (s *search) lost(ctx context.Context) error {
	if ctx.Err() == nil && s.conn.IsClosed() {
		return errors.New("the session with the scratch database ended")
	}
	return ctx.Err()
}

// spent is the share of the budget that has gone.
func (s *search) spent() float64 { return float64(time.Since(s.start)) / float64(s.limits.Budget) }

func (s *search) show(task string) {
	s.progress(task, int(time.Since(s.start).Seconds()), int(math.Ceil(s.limits.Budget.Seconds())))
}

func (s *search) run(ctx context.Context) error {
	s.start = time.Now()
	if err := s.gatherOffers(); err != nil {
		return err
	}
	if err := s.measureBaseline(ctx); err != nil || s.best == nil {
		return err
	}
	for _, st := range filter(s.statements, func(st *statement) bool { return st.baseline.work > idleWork }) {
		for _, f := range st.forms {
			if err := s.addVariants(f); err != nil {
				return err
			}
		}
	}
	s.weigh(ctx)
	if err := s.tryUntunedPlan(ctx); err != nil {
		return err
	}
	var stopped error
	for counted, going := false, true; going; {
		if s.spent() > searchEnds {
			stopped = errOutOfTime
			break
		}
		var err error
		if going, err = s.step(ctx, &counted); err != nil {
			return err
		}
	}
	s.compareAnswers(ctx)
	return stopped
}

// step tries one more candidate, and reports whether there was any.
func (s *search) step(ctx context.Context, counted *bool) (bool, error) {
	statisticsDue := s.spent() > statisticsStart && s.spent() < statisticsEnd && (!*counted || s.nextStatistic() != nil)
	if !statisticsDue {
		if tried, err := s.tryPromising(ctx); tried || err != nil {
			return true, err
		}
	}
	if !*counted {
		*counted = true
		return true, s.countValues(ctx)
	}
	if c := s.nextStatistic(); c != nil {
		return true, s.tryStatistic(ctx, c)
	}
	if x := s.unexplored(); x != nil {
		return true, s.try(ctx, x, filter(s.indexes, (*index).built), nil)
	}
	return false, nil
}

// scaleOf is the share of a table's rows that the data has, where it is a sample or made up.
func (s *search) scaleOf(table *catalog.Table) float64 {
	if expected := s.lab.Plan.Sizes.Of(table); expected.Known || s.lab.Data.Basis() != pattern.Measured {
		return min(1, max(1, s.rowsOf(table))/max(1, expected.Rows))
	}
	return 1
}

// canMeasure holds if the index's table has enough rows, and a statement that it is for has read or written them.
func (s *search) canMeasure(x *index) bool {
	rows := s.rowsOf(x.table)
	return (rows >= size.TinyRows || rows > 0 && rows/s.scaleOf(x.table) < size.TinyRows) &&
		slices.ContainsFunc(x.serves, func(f *form) bool {
			baseline := f.statement.baseline
			return baseline != nil && slices.ContainsFunc(baseline.runs, func(r run) bool {
				return baseline.timedOut || slices.ContainsFunc(x.table.Family(), func(part *catalog.Table) bool {
					_, touched := r.Tables[part.Name]
					return touched
				})
			})
		})
}

// tryPromising tries a member of the set that would be best if all guesses were true, and reports whether
// that set had any that is not built.
func (s *search) tryPromising(ctx context.Context) (bool, error) {
	s.weigh(ctx)
	guesses := s.guesses()
	ideal := s.choose(guesses)
	if err := s.addRelatives(lists.With(slices.Clone(ideal.indexes), s.best.indexes...)); err != nil {
		return false, err
	}
	unbuilt := filter(ideal.indexes, (*index).open)
	if len(unbuilt) == 0 {
		return s.weighed < len(s.indexes), nil
	}
	reliedOn := func(x *index) (own []guess) {
		for _, o := range ideal.outcomes {
			if o.guess != nil && o.guess.index == x {
				own = append(own, *o.guess)
			}
		}
		return own
	}
	confirmed := true
	for _, x := range unbuilt {
		passed, err := s.screen(ctx, x, reliedOn(x))
		if confirmed = confirmed && passed; err != nil {
			return false, err
		}
	}
	if !confirmed {
		return true, nil
	}
	// Building takes about as long as the table is large.
	worth := lists.Map(unbuilt, func(x *index) float64 { return ideal.loss(x) / math.Sqrt(max(1, s.rowsOf(x.table))) })
	x := unbuilt[slices.Index(worth, slices.Max(worth))]
	return true, s.try(ctx, x, filter(ideal.indexes, (*index).built), reliedOn(x))
}

// try builds an index, and measures it among some others and as the only new one on its table.
func (s *search) try(ctx context.Context, x *index, others []*index, guesses []guess) error {
	wanted := slices.Clone(x.serves)
	for _, g := range guesses {
		wanted = lists.With(wanted, g.form)
	}
	wanted = filter(wanted, func(f *form) bool { return f.statement.baseline != nil })
	for _, f := range wanted {
		others = lists.With(others, filter(f.needs, (*index).built)...)
	}
	if err := s.build(ctx, x); err != nil || !x.built() {
		return err
	}
	forms := filter(s.forms(), func(f *form) bool {
		return f.statement.touches(x) &&
			(slices.Contains(wanted, f) || s.best.trials[f.statement].form == f)
	})
	alone := filter(others, func(y *index) bool {
		return y.table != x.table ||
			slices.ContainsFunc(wanted, func(f *form) bool { return slices.Contains(f.needs, y) })
	})
	for _, visible := range [][]*index{append(slices.Clip(others), x), append(alone, x)} {
		if err := errors.Join(s.probe(ctx, visible, wanted, true), s.probe(ctx, visible, forms, false)); err != nil {
			return err
		}
	}
	for _, g := range guesses {
		if t := g.form.predict(within(append(alone, x))); t != nil {
			g.learn(t.work)
		}
	}
	x.probed = true
	return s.settle(ctx)
}

// settle looks for a better set among the indexes that are built. Measuring one may show that it is not.
func (s *search) settle(ctx context.Context) error {
	const attempts = 8
	for range attempts {
		c := s.choose(nil)
		if c.score() >= s.best.score-1e-6 && s.fits(s.bytesOf(s.best.indexes)) &&
			len(c.indexes) >= len(s.best.indexes) {
			break
		}
		was := s.best
		if err := s.confirm(ctx, c.indexes, false); err != nil {
			return err
		}
		// The search sheds an index that costs writes more than it saves, whatever the score.
		if s.best == was && s.newChoice(nil, c.indexes).score() <= c.score()+1e-6 && among(c.indexes, was.indexes) {
			if err := s.confirm(ctx, c.indexes, true); err != nil {
				return err
			}
		}
	}
	for _, x := range s.indexes {
		s.best.considered[x] = x.probed
	}
	s.settled = true
	return nil
}

func (s *search) bytesOf(indexes []*index) (bytes float64) {
	for _, x := range indexes {
		bytes += x.bytes
	}
	return bytes
}

func (s *search) costliestFirst() []*statement {
	weighted := func(st *statement) float64 { return s.best.trials[st].work * st.Query.Calls }
	return slices.SortedStableFunc(slices.Values(s.statements), func(a, b *statement) int {
		return cmp.Compare(weighted(b), weighted(a))
	})
}

// unexplored returns a candidate that no guess speaks for, since guesses miss what an order or a second index can do.
// It takes the patterns' own first, and then one of each family for the statements that still do real work.
func (s *search) unexplored() *index {
	busy := filter(s.costliestFirst(), func(st *statement) bool { return s.best.trials[st].work > idleWork })
	for _, offered := range []bool{true, false} {
		for _, st := range busy {
			own := filter(s.indexes[:s.weighed], func(x *index) bool {
				return slices.ContainsFunc(x.serves, func(f *form) bool {
					return f.statement == st && f.rejected == "" && !f.unwanted[x]
				})
			})
			next := lists.First(own, func(x *index) bool {
				wide := len(x.spec.Include) > 0
				return x.open() && s.fits(x.bytes) && (x.offer != nil) == offered && s.canMeasure(x) &&
					(offered || !slices.ContainsFunc(own, func(y *index) bool {
						return !y.open() && y.family(len(y.spec.Include) > 0) == x.family(wide)
					}))
			})
			if next != nil {
				return next
			}
		}
	}
	return nil
}
