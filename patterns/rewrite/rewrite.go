// Package rewrite proposes equivalent queries that the planner can run faster. analyzer/idiom/rewrite has the rules.
package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	rules "schemagen/analyzer/idiom/rewrite"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
	"schemagen/patterns/pattern"
)

const (
	id = "query-rewrite"
	// rowMS is the time to read one row.
	rowMS = 0.0001
	// quickMS is a measured time that leaves a rewrite little to save.
	quickMS = 1
)

// Pattern is the catalog's entry.
var Pattern = pattern.Pattern{
	ID:             id,
	Summary:        "NOT IN, OR, top-N for each key and other slow forms get an equivalent query, view or function",
	Find:           find,
	ReplacesTables: true,
}

func find(in *pattern.Input) []pattern.Finding {
	queries := slices.DeleteFunc(slices.Clone(in.Queries), func(q *access.Query) bool { return !mayBeSlow(q) })
	stored := stored{Input: in}
	views := stored.views()
	functions, done := stored.functions(queries)
	queries = slices.DeleteFunc(queries, func(q *access.Query) bool { return done[q] })
	found := parallel.Map(queries, func(q *access.Query) []pattern.Finding { return findingsFor(in, q) })
	return slices.Concat(views, functions, merged(slices.Concat(found...)))
}

func mayBeSlow(q *access.Query) bool { return !q.Ignores(id) && !q.Quick() }

// attempt is a query with the changes that one choice among the rules has made to it.
type attempt struct {
	*access.Query
	changes []rules.Change
}

func (a attempt) rules() []string {
	return lists.With(nil, lists.Map(a.changes, func(c rules.Change) string { return c.Rule })...)
}

// newRewriter returns one that makes the wanted changes, where the table is not tiny and can get the index.
func newRewriter(in *pattern.Input, wanted func(rules.Change) bool) *rules.Rewriter {
	return &rules.Rewriter{
		Dialect: in.Dialect, Catalog: in.Catalog, Sizes: in.Sizes, Stats: in.Stats,
		Accept: func(c rules.Change) bool {
			possible := func(n rules.Need) bool { return isMet(in, n) || canBuild(in, n) }
			return in.Sizes.Of(c.Table).Class != size.Tiny && !c.Table.HasForeignPart() &&
				lists.All(c.Needs, possible) &&
				wanted(c)
		},
	}
}

// findingsFor returns the pick for a query, then a held alternative if that goes further, and then the runners-up.
func findingsFor(in *pattern.Input, q *access.Query) []pattern.Finding {
	var findings []pattern.Finding
	var seen, doubtful []string
	try := func(wanted func(rules.Change) bool) *pattern.Finding {
		var a attempt
		if a.Query, a.changes = newRewriter(in, wanted).Rewrite(q); len(a.changes) == 0 ||
			slices.Contains(seen, a.SQL) {
			return &pattern.Finding{}
		}
		seen, findings = append(seen, a.SQL), append(findings, findingOf(in, q, a))
		return &findings[len(findings)-1]
	}
	locksMore := false
	pick := *try(func(c rules.Change) bool {
		if locksMore = locksMore || c.LocksMore && !c.Doubtful; c.Doubtful {
			doubtful = lists.With(doubtful, c.Rule)
		}
		return !c.Doubtful && !c.LocksMore
	})
	if locksMore {
		if further := try(func(c rules.Change) bool { return !c.Doubtful }); pick.Subject != "" {
			further.Table, further.InsteadOf = pick.Table, []string{pick.Subject}
		}
	}
	if !in.Tuning {
		return findings
	}
	for _, rule := range append(doubtful, "") {
		other := try(func(c rules.Change) bool { return !c.Doubtful && !c.LocksMore || c.Rule == rule || rule == "" })
		other.RunnerUp, other.Subject = true, other.Subject+" with "+cmp.Or(rule, "all")
	}
	return findings
}

func findingOf(in *pattern.Input, q *access.Query, a attempt) pattern.Finding {
	finding := describe(in, cmp.Or(q.Name, "a query on "+a.changes[0].Table.Name.String()), a.changes)
	finding.Subject = strings.Join(a.rules(), " ") + " in " +
		cmp.Or(q.Name, strings.Join(strings.Fields(q.AsWritten().SQL), " "))
	finding.Queries = []pattern.Served{{Query: q, Rewrite: a.SQL}}
	finding.Benefit = benefit(in, q, a.changes)
	if needs := needsOf(a.changes); len(needs) > 0 {
		finding.Title = "index " + needs[0].Table.Name.Name + " for a rewritten query"
		finding.MissingIndexes = lateIndexes(needs)
		if !lists.All(needs, func(n rules.Need) bool { return isMet(in, n) }) {
			finding.Cost = "The rewrite needs a new index, which is in this plan. Build that before the query changes."
		}
	}
	if mean := q.MeanMS(); mean > 0 && mean < quickMS && !slices.Contains(finding.Hazards, pattern.Marginal) {
		return finding.HeldAsMarginal(fmt.Sprintf("a call takes %.2g ms", mean))
	}
	return finding
}

func benefit(in *pattern.Input, q *access.Query, changes []rules.Change) float64 {
	return cmp.Or(q.TotalMS, in.Sizes.Of(changes[0].Table).Rows*rowMS*q.Calls)
}

// describe words some changes, and gives the finding their hazards.
func describe(in *pattern.Input, what string, changes []rules.Change) pattern.Finding {
	var messages, reasons []string
	for _, c := range changes {
		messages, reasons = lists.With(messages, strings.ToLower(c.Message[:1])+c.Message[1:]),
			lists.With(reasons, c.Reason)
	}
	table := changes[0].Table
	finding := pattern.Finding{
		Table: table.Name, Reason: strings.Join(reasons, " "),
		Message: "Rewrite " + what + ": " + strings.Join(messages, "; "),
	}
	if slices.ContainsFunc(changes, func(c rules.Change) bool { return c.LocksMore }) {
		finding.Hazards = []pattern.Hazard{pattern.LocksMoreRows}
	}
	if lists.All(changes, func(c rules.Change) bool { return in.Sizes.Of(c.Table).Class == size.Small }) {
		return finding.HeldAsMarginal(in.Sizes.Of(table).Sign)
	}
	return finding
}

// merged makes one finding of those for queries with the same name or text, and puts the runners-up last.
func merged(findings []pattern.Finding) []pattern.Finding {
	type key struct {
		table   catalog.Name
		subject string
	}
	var all []pattern.Finding
	position := map[key]int{}
	for _, f := range findings {
		if i, known := position[key{f.Table, f.Subject}]; known {
			all[i].Queries, all[i].Benefit = append(all[i].Queries, f.Queries...), all[i].Benefit+f.Benefit
			continue
		}
		position[key{f.Table, f.Subject}], all = len(all), append(all, f)
	}
	isRunnerUp := func(f pattern.Finding) bool { return f.RunnerUp }
	isPick := func(f pattern.Finding) bool { return !f.RunnerUp }
	return append(slices.DeleteFunc(slices.Clone(all), isRunnerUp), slices.DeleteFunc(all, isPick)...)
}
