package tune

import (
	"cmp"
	"slices"
	"time"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

// statement is a workload query with all that has been measured of it.
type statement struct {
	*verify.Subject
	// number is its place among the measured statements.
	number int
	// forms are its own text, and then its rewrites.
	forms []*form
	// tables are the roots of those that it names or touches.
	tables []*catalog.Table
	// baseline is its own text on the schema as it is; nil until that is measured.
	baseline *trial
	// hidden is set if its plan does not show all its work, as with triggers.
	hidden bool
}

func (st *statement) label() string { return cmp.Or(st.Name, st.Position.String()) }

func (st *statement) touches(x *index) bool { return slices.Contains(st.tables, x.table.Root()) }

// form is one text of a statement.
type form struct {
	statement *statement
	query     *access.Query
	// text is a rewrite as reports show it.
	text string
	// findings make the rewrite, and needs are the indexes that come with them. planned marks the untuned plan's.
	findings []pipeline.Finding
	needs    []*index
	planned  bool
	// answer says how its rows compare with the original's. rejected says why it cannot be used.
	answer, rejected string
	compared         bool

	// trials are the plans that it has had. Of those whose indexes are there, the planner takes the cheapest.
	trials []*trial
	// byIndexes finds the trial for a set of indexes, and byShape that for a plan.
	byIndexes, byShape map[string]*trial
	// misses holds, for each family of indexes, how much more work one of them left than was guessed.
	misses map[family]float64
	// unwanted holds the candidates that the planner would not use, as HypoPG shows.
	unwanted map[*index]bool
}

func (f *form) isRewrite() bool { return len(f.findings) > 0 }

// predict returns the trial that the planner would choose, as far as is known. It is nil if none fits.
func (f *form) predict(has func(*index) bool) *trial {
	var chosen *trial
	for _, t := range f.trials {
		if (chosen == nil || t.estimate < chosen.estimate) && lists.All(t.uses, has) {
			chosen = t
		}
	}
	return chosen
}

// trial is a form's plan with the work that it took, or a guess at both.
type trial struct {
	form *form
	// uses are the candidates that the plan reads.
	uses []*index
	// estimate is the planner's cost, and work the mean over the calls.
	estimate, work float64
	// slower is set if some call does clearly more work than in the baseline.
	slower   bool
	timedOut bool
	runs     []run

	// guesses start from this trial, and guessed counts the candidates that have been considered for them.
	guesses []guess
	guessed int
	scans   []*scan
}

type run struct {
	measure.Run
	measure.Work
}

func (t *trial) longest() time.Duration {
	var longest time.Duration
	for _, r := range t.runs {
		longest = max(longest, r.Time)
	}
	return longest
}

// index is a candidate.
type index struct {
	number int
	table  *catalog.Table
	spec   templates.Index
	// body is its SQL after the table's name.
	body string
	// offer is the pattern's finding that it comes from; nil for a variant.
	offer *pipeline.Finding
	// planned marks one of the untuned plan's, and merged one that stands for several others.
	planned, merged bool
	// serves holds the forms that it was proposed for.
	serves []*form
	// conditions are the parts of a variant's predicate.
	conditions []string
	// keys holds the columns behind each key, and filtered those of the predicate.
	keys     [][]string
	filtered []string

	// bytes is an estimate until it is built. share is the part of the table's rows that it holds.
	bytes, share float64
	// upkeep is the work that it adds to each call of the statements that write to its table.
	upkeep []upkeep
	// users are the statements that it might change.
	users []*statement

	// drop is the SQL that takes it away; it is set once it is built.
	drop string
	// rejected says why it cannot be built.
	rejected string
	// screened is set once HypoPG has been asked about it, and probed once it has been measured.
	screened, probed bool
}

type upkeep struct {
	statement *statement
	work      float64
}

func (x *index) built() bool { return x.drop != "" }

// open holds for a candidate that can still be built.
func (x *index) open() bool { return !x.built() && x.rejected == "" }

func (x *index) isBTree() bool { return x.spec.Method == "" }

// holds reports whether a scan can take a column's value from the index.
func (x *index) holds(column string) bool {
	return slices.Contains(x.spec.Include, column) ||
		slices.ContainsFunc(x.spec.Keys, func(key templates.IndexKey) bool { return key.Column == column })
}

func (x *index) columns() []string {
	return slices.Concat(slices.Concat(x.keys...), x.spec.Include, x.filtered)
}

func (x *index) String() string { return "Index " + x.table.Name.String() + " " + x.body }

// family groups the indexes that the planner is likely to treat alike.
type family struct {
	table    *catalog.Table
	method   string
	lead     templates.IndexKey
	covering bool
}

func (x *index) family(covering bool) family {
	return family{x.table, x.spec.Method, x.spec.Keys[0], covering}
}

// statistic is a finding that changes only what the planner knows.
type statistic struct {
	pipeline.Finding
	table   *catalog.Table
	serves  []*statement
	planned bool
	// speedup is set once it is kept, and rejected once it is not.
	speedup  float64
	rejected string
}

func within(set []*index) func(*index) bool {
	return func(x *index) bool { return slices.Contains(set, x) }
}

// filter returns the items that pass a test, in a new list.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
