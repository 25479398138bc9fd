package pattern

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/templates"
)

// Finding is a change that a pattern proposes. One with no changes is advice.
// Its texts are plain: reports and migrations escape them.
type Finding struct {
	Table catalog.Name
	// Place is where a finding with no queries points; by default, the table's definition.
	Place sqltext.Position
	// Subject tells the pattern's findings on one table apart. The stable id is a hash of
	// pattern, table and subject, so it must not depend on positions, weights or dates.
	Subject string
	// Title names migration files, as in "add orders_placed_at_idx".
	Title string
	// Message says in one line what to do.
	Message string
	// Reason says why, and Cost what it costs and where its limits are.
	Reason, Cost string
	// Benefit ranks findings: the estimated milliseconds saved over all the workload's calls.
	Benefit float64
	// Speedup is how many times faster the query that gains most is expected to run; 0 when unknown.
	Speedup float64
	// Basis says what those figures rest on. Left empty, it follows from what is known of the table and the queries.
	Basis   Basis
	Hazards []Hazard
	// InsteadOf holds the subjects of other fixes for the same problem, among the pattern's findings on this table.
	// While this finding is held, the plan shows them all. Once it is not, they are left out.
	InsteadOf []string
	// RunnerUp marks a fix that is not the pattern's pick, but that measurement may show to be better.
	// A plan leaves it out unless tune has chosen it. See Input.Tuning.
	RunnerUp bool
	Queries  []Served
	Changes  []templates.Change
	// MissingIndexes is for a finding with a rewrite. It is called after the last pattern,
	// and returns the builds of those indexes that the rewrite needs and the plan still lacks.
	MissingIndexes func(*Input) []templates.Change
}

// Basis is the kind of evidence for a finding.
type Basis string

// The kinds of evidence, from strong to weak.
const (
	// Measured is a run on a server.
	Measured Basis = "measured"
	// Statistics is a captured or stated size of the table, or a recorded time of a query.
	Statistics Basis = "statistics"
	// Assumed is the SQL text alone.
	Assumed Basis = "assumed"
)

// HeldAsMarginal returns the finding under the hazard marginal. The sign is a clause: "only migrations fill plans".
func (f Finding) HeldAsMarginal(sign string) Finding {
	f.Hazards = append(slices.Clip(f.Hazards), Marginal)
	f.Reason += " It may not be worth it: " + sign + "."
	return f
}

// Served is a query that a finding helps.
type Served struct {
	Query *access.Query
	// Rewrite is SQL with the query's $n parameters that returns the same columns and
	// rows. It is set when the application must change the query to gain.
	Rewrite string
	// Applied is set where the finding's own steps make the rewrite, as in a function's body.
	Applied bool
	// RewriteFrom renders Rewrite from a template instead.
	RewriteFrom templates.Change
	// LeavesTable is set when the rewrite no longer searches the finding's table.
	LeavesTable bool
}

// Hazard is a risk that holds a finding back until the user allows it.
type Hazard string

// The hazards.
const (
	LongValues        Hazard = "long-values"
	RejectsValues     Hazard = "rejects-values"
	ChangesResults    Hazard = "changes-results"
	ExposesRows       Hazard = "exposes-rows"
	NeedsRemote       Hazard = "needs-remote"
	DropsIndex        Hazard = "drops-index"
	ReplacesTable     Hazard = "replaces-table"
	RewritesTable     Hazard = "rewrites-table"
	BlocksWrites      Hazard = "blocks-writes"
	WeakensUniqueness Hazard = "weakens-uniqueness"
	WriteConflicts    Hazard = "write-conflicts"
	DerivedTable      Hazard = "derived-table"
	YoungCounters     Hazard = "young-counters"
	RejectsDuplicates Hazard = "rejects-duplicates"
	NeedsScript       Hazard = "needs-script"
	Marginal          Hazard = "marginal"
	MakesPartitions   Hazard = "makes-partitions"
	NeedsBypassRLS    Hazard = "needs-bypassrls"
	ReplacesFunctions Hazard = "replaces-functions"

	LocksMoreRows       Hazard = "locks-more-rows"
	ReliesOnConstraints Hazard = "relies-on-constraints"
)

// Risks says what can go wrong under each hazard.
var Risks = map[Hazard]string{
	LongValues:     "the index refuses a row with a very long value, which the table accepts today",
	RejectsValues:  "the index refuses a row for which its expression raises an error, which the table accepts today",
	ChangesResults: "a query may return other rows, or an insert may store other values",
	ExposesRows:    "a role may see values from rows that it cannot read today",
	NeedsRemote:    "a query that reads no remote rows fails when it cannot reach the remote server",
	DropsIndex:     "a query outside this workload may name the index, or run slower without it",
	ReplacesTable: "a partitioned table takes the table's place: tools that track it by OID must be pointed at it " +
		"again, pg_dump needs its owner or pg_read_all_data, and OWNER TO must be repeated on each partition",
	RewritesTable:     "the table and its indexes are copied, which takes time and disk space",
	BlocksWrites:      "writes wait or fail for longer than a brief lock",
	WeakensUniqueness: "a unique key gains a column, so the old columns alone may repeat",
	WriteConflicts:    "concurrent writes for one entity can wait for each other or fail with a retryable conflict",
	MakesPartitions:   "a job of your own that makes partitions will fail on those that are now made ahead",
	NeedsBypassRLS:    "new partitions have row-level security with no policy, so pg_dump needs a role with BYPASSRLS",
	ReplacesFunctions: "functions are dropped and made again, which loses your own changes and grants on them",
	YoungCounters:     "the server has counted for under a month, so a monthly job may still need the index",
	RejectsDuplicates: "the rebuild fails while the table holds duplicates, and new ones are refused after it",
	NeedsScript:       "on a database with rows, the migration fails until you have run the script that it holds",
	Marginal:          "there is a sign, which the finding names, that the gain is too small to matter",
	DerivedTable: "triggers keep a copy of some of the table's data, which slows writes and which only its " +
		"owner can dump",

	LocksMoreRows:       "the query also locks a few rows that it does not return, which other workers then skip",
	ReliesOnConstraints: "a view or function gives other rows once a NOT NULL or a key that it relies on is dropped",
}
