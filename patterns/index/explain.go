package index

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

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
		c.addBuild(in, &findings[i], c.index.spec())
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
	if c.table.refusesLongValues(c.index) != "" {
		finding.Hazards = []pattern.Hazard{pattern.LongValues}
	}
	if risk := c.index.mayRaise(); risk != "" {
		finding.Hazards, finding.Cost = append(finding.Hazards, pattern.RejectsValues), finding.Cost+" "+risk
	}
	if c.doubt != "" {
		*finding = finding.HeldAsMarginal(c.doubt)
		finding.Benefit /= likelihood * likelihood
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
	slices.SortStableFunc(c.gains, func(a, b gain) int { return cmp.Compare(b.saved(), a.saved()) })
	var alsoChecks string
	if i := slices.IndexFunc(c.gains, gain.checksKey); i >= 0 && slices.ContainsFunc(c.gains, gain.runsQuery) {
		alsoChecks = " It also serves the checks of " + c.gains[i].scan.constraint.Name + "."
		c.gains = slices.DeleteFunc(c.gains, gain.checksKey)
	}
	finding := pattern.Finding{
		Table: c.table.Name, Subject: c.index.signature(), Message: c.message(), Reason: c.reason() + alsoChecks,
		Cost: c.describeCost(),
	}
	listed := map[*access.Query]bool{}
	for _, g := range c.gains {
		if q := g.scan.query; !listed[q] {
			listed[q] = true
			finding.Speedup = max(finding.Speedup, (g.before+g.scan.rest)/(g.after+g.scan.rest))
			finding.Benefit += g.expectedMS()
			finding.Queries = append(finding.Queries, pattern.Served{Query: q})
		}
	}
	return finding
}

func (g gain) checksKey() bool { return g.scan.constraint != nil }
func (g gain) runsQuery() bool { return !g.checksKey() }

func (g gain) saved() float64 { return g.scan.saving(g.before, g.after) }

func (c choice) message() string {
	message := fmt.Sprintf("Index %s %s", c.table.Name, c.index.keyList())
	if c.index.method != btree {
		message += " with " + strings.Replace(strings.ToUpper(c.index.method), "GIST", "GiST", 1)
	}
	if len(c.index.include) > 0 {
		message += " INCLUDE (" + strings.Join(c.index.include, ", ") + ")"
	}
	if predicate := c.index.predicateSQL(); predicate != "" {
		message += " WHERE " + predicate
	}
	return message
}

// reason describes the scan that gains most.
func (c choice) reason() string {
	g := c.gains[0]
	s := g.scan
	if s.constraint != nil {
		return fmt.Sprintf("For each row of %s that is deleted or changes its key, "+
			"%s looks for the rows that refer to it, %s.",
			s.constraint.References.Name, s.constraint.Name, g.today("by reading"))
	}
	sentences := []string{
		fmt.Sprintf("%s %s, %s.", cmp.Or(s.query.Name, "The query"), s.describe(c.index), g.today("and now reads")),
	}
	if s.optional {
		sentences = append(sentences,
			"The filter is optional: the index serves the calls that give it a value, "+
				"when they are planned with that value.")
	}
	if len(c.index.include) > 0 {
		sentences = append(sentences,
			"With "+english.WordSeries(c.index.include, "and")+" included, the index answers without the table.")
	}
	if c.table.RowSecurity &&
		(c.index.method != btree || slices.ContainsFunc(c.index.keys, func(k key) bool { return k.Column == "" })) {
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

func (g gain) today(verb string) string {
	switch {
	case g.through == nil && len(g.scan.order) > 0 && g.scan.limit > 0:
		return verb + " and sorts the whole table"
	case g.through == nil:
		return verb + " the whole table"
	}
	through := g.through.name()
	p, _ := g.scan.path(g.through)
	switch {
	case !p.ordered:
		return verb + " and sorts all that " + through + " finds"
	case g.scan.rows(p.checked) > g.scan.rows(allFilters):
		return verb + " and discards rows that " + through + " cannot rule out"
	default:
		return verb + " a table row for each entry of " + through
	}
}

// describe says what a scan does with an index.
func (s *scan) describe(x *shape) string {
	p, _ := s.path(x)
	var filtered, joined, actions []string
	for i, f := range s.filters {
		name := label(f.Operand)
		switch {
		case !p.checked.has(i) || name == "" || slices.Contains(filtered, name) || slices.Contains(joined, name):
		case f.joined:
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
	case !p.ordered || len(s.order) == 0:
	case s.limit > 0:
		actions = append(actions, "takes the first rows by "+label(s.order[0].Operand))
	default:
		actions = append(actions, "sorts by "+label(s.order[0].Operand))
	}
	return cmp.Or(strings.Join(actions, ", "), "wants only the rows of the predicate")
}

// describeCost says what the index costs, and where it can refuse a value.
func (c choice) describeCost() string {
	t, x := c.table, c.index
	sentences := []string{c.size()}
	if lost := c.lostHOT(); lost != "" && t.input.HasHeap() {
		sentences = append(sentences, lost)
	}
	if x.method == hash {
		sentences = append(sentences, "A hash index accepts values of any length, which a B-tree does not. "+
			"It serves only equality, and inserts slow down for a value that very many rows share.")
	}
	if refusal := t.refusesLongValues(x); refusal != "" {
		sentences = append(sentences, refusal)
	}
	return strings.Join(sentences, " ")
}

// lostHOT says which updates the index makes dearer, or returns "".
func (c choice) lostHOT() string {
	var columns []string
	calls, stated := 0.0, true
	for _, u := range c.table.writes.updates {
		if c.table.losesHOT(u, c.index, c.table.existingIndexes()) {
			calls, stated = calls+u.calls, stated && u.stated
			columns = lists.With(columns, slices.DeleteFunc(slices.Clone(u.columns), func(column string) bool {
				return !c.index.depends(column)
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

func nameOfQuery(q *access.Query) string { return cmp.Or(q.Name, "the query at "+q.Position.String()) }

func (c choice) size() string {
	const fill, alignment = 0.9, 8
	switch {
	case c.index.method != btree:
		return "Each insert, and each update of the column, also writes to the index."
	case len(c.index.predicate) > 0:
		return "One entry for each row that meets the predicate."
	}
	const linePointer = 4
	bytes := (math.Ceil((c.table.entryBytes(c.index)-linePointer)/alignment)*alignment + linePointer) / fill
	if !c.table.size.Known {
		return fmt.Sprintf("Up to about %.0f MB per million rows, and one more entry per insert.", bytes)
	}
	return fmt.Sprintf("Up to about %.0f MB, and one more entry per insert.", math.Ceil(bytes*c.table.rows/1e6))
}

func (t *table) existingIndexes() []*shape {
	return slices.DeleteFunc(slices.Clone(t.indexes), func(x *shape) bool { return x.existing == nil })
}
