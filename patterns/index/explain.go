package index

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"schemagen/patterns/index/cost"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// btreeFindings explains the choices in parallel, but names their indexes in order, so that names are stable.
func btreeFindings(in *pattern.Input, choices []choice) []pattern.Finding {
	findings := parallel.Map(choices, choice.explain)
	for i, c := range choices {
		c.addBuild(in, &findings[i], c.index.Spec())
	}
	return findings
}

// addBuild names the index, and gives a finding the change that builds it.
func (c choice) addBuild(in *pattern.Input, finding *pattern.Finding, spec templates.Index) {
	change := in.BuildIndex(c.table.Table, spec)
	finding.Title = "add " + change.Name
	if why := whyNoBuild(change); why != "" {
		finding.Reason += " No migration is written, since " + why + "."
		finding.Cost = ""
		return
	}
	finding.Changes = []templates.Change{change}
	if refusesLongValues(c.table, c.index) != "" {
		finding.Hazards = []pattern.Hazard{pattern.LongValues}
	}
	if risk := mayRaise(c.index); risk != "" {
		finding.Hazards, finding.Cost = append(finding.Hazards, pattern.RejectsValues), finding.Cost+" "+risk
	}
	if c.doubt != "" {
		*finding = finding.HeldAsMarginal(c.doubt)
		finding.Benefit /= cost.Likelihood * cost.Likelihood
	}
	finding.InsteadOf = c.insteadOf
}

func whyNoBuild(change templates.BuildIndex) string {
	switch {
	case !change.Managed.HasIndexMethod(change.Method):
		return "a columnar table takes only B-tree and hash indexes"
	case change.Table.Schema == catalog.TimescaleSchema:
		return "the table has another name in each database: create the index on its continuous aggregate"
	}
	return ""
}

// explain says which queries a choice is for, why, and at what cost.
func (c choice) explain() pattern.Finding {
	slices.SortStableFunc(c.gains, func(a, b cost.Gain) int { return cmp.Compare(b.Saved(), a.Saved()) })
	var alsoChecks string
	if i := slices.IndexFunc(c.gains, cost.Gain.ChecksKey); i >= 0 &&
		slices.ContainsFunc(c.gains, cost.Gain.RunsQuery) {
		alsoChecks = " It also serves the checks of " + c.gains[i].Scan.Constraint.Name + "."
		c.gains = slices.DeleteFunc(c.gains, cost.Gain.ChecksKey)
	}
	finding := pattern.Finding{
		Table: c.table.Name, Subject: c.index.Signature(), Message: c.message(), Reason: c.reason() + alsoChecks,
		Cost: c.describeCost(),
	}
	listed := map[*access.Query]bool{}
	for _, g := range c.gains {
		if q := g.Scan.Query; !listed[q] {
			listed[q] = true
			finding.Speedup = max(finding.Speedup, (g.Before+g.Scan.Rest)/(g.After+g.Scan.Rest))
			finding.Benefit += g.ExpectedMS()
			finding.Queries = append(finding.Queries, pattern.Served{Query: q})
		}
	}
	return finding
}

func (c choice) message() string {
	message := fmt.Sprintf("Index %s %s", c.table.Name, c.index.KeyList())
	if c.index.Method != cost.BTree {
		message += " with " + strings.Replace(strings.ToUpper(c.index.Method), "GIST", "GiST", 1)
	}
	if len(c.index.Include) > 0 {
		message += " INCLUDE (" + strings.Join(c.index.Include, ", ") + ")"
	}
	if predicate := c.index.PredicateSQL(); predicate != "" {
		message += " WHERE " + predicate
	}
	return message
}

// reason describes the scan that gains most.
func (c choice) reason() string {
	g := c.gains[0]
	s := g.Scan
	if s.Constraint != nil {
		return fmt.Sprintf("For each row of %s that is deleted or changes its key, "+
			"%s looks for the rows that refer to it, %s.",
			s.Constraint.References.Name, s.Constraint.Name, today(g, "by reading"))
	}
	sentences := []string{
		fmt.Sprintf("%s %s, %s.", cmp.Or(s.Query.Name, "The query"), describe(s, c.index), today(g, "and now reads")),
	}
	if s.Optional {
		sentences = append(sentences,
			"The filter is optional: the index serves the calls that give it a value, "+
				"when they are planned with that value.")
	}
	if len(c.index.Include) > 0 {
		sentences = append(sentences,
			"With "+english.WordSeries(c.index.Include, "and")+" included, the index answers without the table.")
	}
	if c.table.RowSecurity &&
		(c.index.Method != cost.BTree ||
			slices.ContainsFunc(c.index.Keys, func(k cost.Key) bool { return k.Column == "" })) {
		sentences = append(sentences,
			"Only roles that bypass the table's row-level security are sure to use it, "+
				"since the condition may not be leakproof.")
	}
	if len(c.table.Doubts) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("Check that %s has not made such an index already.", c.table.Doubts[0].Position))
	}
	return strings.Join(sentences, " ")
}

func today(g cost.Gain, verb string) string {
	switch {
	case g.Through == nil && len(g.Scan.Order) > 0 && g.Scan.Limit > 0:
		return verb + " and sorts the whole table"
	case g.Through == nil:
		return verb + " the whole table"
	}
	through := g.Through.Name()
	p, _ := g.Scan.Path(g.Through)
	switch {
	case !p.Ordered:
		return verb + " and sorts all that " + through + " finds"
	case g.Scan.Rows(p.Checked) > g.Scan.Rows(cost.AllFilters):
		return verb + " and discards rows that " + through + " cannot rule out"
	default:
		return verb + " a table row for each entry of " + through
	}
}

// describe says what a scan does with an index.
func describe(s *cost.Scan, x *cost.Index) string {
	p, _ := s.Path(x)
	var filtered, joined, actions []string
	for i, f := range s.Filters {
		name := cost.Label(f.Operand)
		switch {
		case !p.Checked.Has(i) || name == "" || slices.Contains(filtered, name) || slices.Contains(joined, name):
		case f.Joined:
			joined = append(joined, name)
		default:
			filtered = append(filtered, name)
		}
	}
	if len(joined) > 0 {
		actions = append(actions, "joins to the table on "+english.WordSeries(joined, "and"))
	}
	if len(filtered) > 0 {
		actions = append(actions, "filters by "+english.WordSeries(filtered, "and"))
	}
	switch {
	case !p.Ordered || len(s.Order) == 0:
	case s.Limit > 0:
		actions = append(actions, "takes the first rows by "+cost.Label(s.Order[0].Operand))
	default:
		actions = append(actions, "sorts by "+cost.Label(s.Order[0].Operand))
	}
	return cmp.Or(strings.Join(actions, ", "), "wants only the rows of the predicate")
}

// describeCost says what the index costs, and where it can refuse a value.
func (c choice) describeCost() string {
	t, x := c.table, c.index
	sentences := []string{c.size()}
	if lost := c.lostHOT(); lost != "" && t.Input.HasHeap() {
		sentences = append(sentences, lost)
	}
	if x.Method == cost.Hash {
		sentences = append(sentences, "A hash index accepts values of any length, which a B-tree does not. "+
			"It serves only equality, and inserts slow down for a value that very many rows share.")
	}
	if refusal := refusesLongValues(t, x); refusal != "" {
		sentences = append(sentences, refusal)
	}
	return strings.Join(sentences, " ")
}

// lostHOT says which updates the index makes dearer, or returns "".
func (c choice) lostHOT() string {
	var columns []string
	calls, stated := 0.0, true
	for _, u := range c.table.Writes.Updates {
		if c.table.LosesHOT(u, c.index, c.table.ExistingIndexes()) {
			calls, stated = calls+u.Calls, stated && u.Stated
			columns = lists.With(columns, slices.DeleteFunc(slices.Clone(u.Columns), func(column string) bool {
				return !c.index.Depends(column)
			})...)
		}
	}
	if len(columns) == 0 {
		return ""
	}
	lost := "Updates of " + english.WordSeries(columns, "and") + " will no longer be HOT"
	if stated {
		lost += fmt.Sprintf(": their %.0f calls will write to every index of the table", calls)
	}
	return lost + "."
}

func (c choice) size() string {
	const fill, alignment = 0.9, 8
	switch {
	case c.index.Method != cost.BTree:
		return "Each insert, and each update of the column, also writes to the index."
	case len(c.index.Predicate) > 0:
		return "One entry for each row that meets the predicate."
	}
	const linePointer = 4
	bytes := (math.Ceil((c.table.EntryBytes(c.index)-linePointer)/alignment)*alignment + linePointer) / fill
	if !c.table.Size.Known {
		return fmt.Sprintf("Up to about %.0f MB per million rows, and one more entry per insert.", bytes)
	}
	return fmt.Sprintf("Up to about %.0f MB, and one more entry per insert.", math.Ceil(bytes*c.table.Rows/1e6))
}
