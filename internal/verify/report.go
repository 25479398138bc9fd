package verify

import (
	"slices"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/pipeline"
)

// Verdict is what the measurements say of a finding.
type Verdict string

// The verdicts.
const (
	Proven     Verdict = "proven"
	NoGain     Verdict = "no gain"
	Regressed  Verdict = "regressed"
	Failed     Verdict = "failed"
	NotChecked Verdict = "not checked"
)

// Verdicts lists the verdicts, worst first.
var Verdicts = []Verdict{Failed, Regressed, NoGain, Proven, NotChecked}

// Report is a plan with proof. Its JSON form is the output of verify --format json.
type Report struct {
	*pipeline.Plan
	Findings []*Proof `json:"findings"`
	// Server names what it ran on; it is empty when nothing ran.
	Server string `json:"server"`
	Data   Data   `json:"data"`
	// Slower holds every query that the plan slows, whether or not a finding names it.
	Slower []Measurement `json:"slower"`
	// LeftOut is what the scratch database lacks, and NotRun the queries that could not run on it.
	LeftOut []sqltext.Skipped `json:"left_out"`
	NotRun  []sqltext.Skipped `json:"not_run"`
}

// Passed reports whether nothing failed or got slower.
func (r *Report) Passed() bool {
	return len(r.Slower) == 0 && !slices.ContainsFunc(r.Findings, func(p *Proof) bool {
		return p.Verdict == Failed || p.Verdict == Regressed
	})
}

// Proof is a finding with its verdict and the evidence.
type Proof struct {
	pipeline.Finding
	Verdict Verdict `json:"verdict"`
	// Why gives the reason for the verdict. It is empty for a finding that a faster query proves.
	Why string `json:"verdict_reason,omitempty"`
	// IfRows is set on a gain that was shown on an invented size. It is proven only if the table has about that many.
	IfRows int `json:"proven_if_rows,omitempty"`
	// Notes qualify the verdict.
	Notes    []string `json:"notes,omitempty"`
	Evidence `json:"evidence"`
}

// Evidence is what was measured for a finding.
type Evidence struct {
	// Measurements has the best gain first.
	Measurements []Measurement `json:"queries"`
	// Used says whether the planner chose the finding's index; it is absent for other findings.
	Used *bool `json:"used,omitempty"`
	// Bytes is the space that the finding takes, or frees when negative.
	Bytes int64 `json:"bytes"`
	// InsertRatio is the time of a batch insert with the finding over the time without; 0 when not measured.
	InsertRatio float64 `json:"insert_ratio,omitempty"`
	// Lock is the strongest taken on a table that was already there.
	Lock string `json:"lock,omitempty"`
	// RollsBack says whether down restored the schema; it is absent when down did not run.
	RollsBack *bool `json:"rolls_back,omitempty"`
}

// Change is what a plan did to a query.
type Change string

// The changes.
const (
	Faster    Change = "faster"
	Unchanged Change = "unchanged"
	Slower    Change = "slower"
)

// Measurement is one query before and after, with the arguments that showed the most change.
type Measurement struct {
	Name string `json:"name"`
	sqltext.Position
	Before Cost   `json:"before"`
	After  Cost   `json:"after"`
	Change Change `json:"change"`
	// Rewritten is set when After is of the query's rewrite.
	Rewritten bool `json:"rewritten"`
	// Answer is "same rows", "same rows but for ties", or how they differ; it is empty when they were not compared.
	Answer string `json:"answer"`
}

// The answers that agree.
const (
	SameRows       = "same rows"
	SameButForTies = "same rows but for ties"
)

func (m Measurement) sameQuery(other Measurement) bool {
	return m.Position == other.Position && m.Name == other.Name && m.Rewritten == other.Rewritten
}

// Cost is what one run of a query took.
type Cost struct {
	// MS is the median time, or the timeout.
	MS       float64 `json:"ms"`
	TimedOut bool    `json:"timed_out,omitempty"`
	// Buffers and Rows were touched and handled, by triggers and functions too.
	Buffers    int64  `json:"buffers"`
	Rows       int64  `json:"rows"`
	RoundTrips int64  `json:"round_trips,omitempty"`
	Plan       string `json:"plan"`
}

func (p *Proof) note(text string) {
	if !slices.Contains(p.Notes, text) {
		p.Notes = append(p.Notes, text)
	}
}

// decide sets the verdict, unless a worse one is already set.
func (p *Proof) decide(verdict Verdict, why string) {
	if p.Verdict == "" || slices.Index(Verdicts, verdict) < slices.Index(Verdicts, p.Verdict) {
		p.Verdict, p.Why = verdict, why
	}
}
