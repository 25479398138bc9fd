package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
)

// ViewsOf returns the views that a query reads, those inside other views too.
func ViewsOf(q *access.Query) (views []*catalog.Table) {
	if !slices.ContainsFunc(q.Accesses, func(a *access.Access) bool { return a.View != nil }) {
		return nil
	}
	for _, r := range q.Resolve().Relations {
		if r.Expands != nil && r.Expands.Kind == catalog.View {
			views = lists.With(views, r.Expands)
		}
	}
	return views
}

// View rewrites the definition of a view. A change must suit the broadest of its readers and the narrowest.
func (r Rewriter) View(view *catalog.Table, readers []*access.Query) (before, after string, changes []Change) {
	// Resolving each of a long chain of views would take time that grows with the square of its length.
	isName := func(node *pg.Node) bool { return node.GetRangeVar() != nil }
	if len(view.ReadsFrom) == 1 && view.ReadsFrom[0].Kind == catalog.View &&
		len(tree.Collect(isName, view.Query.Node)) == 1 {
		return "", "", nil
	}
	before = laidOut(view.Query.SQL())
	definition := &workload.Query{Statement: sqltext.Statement{Position: view.Position}.WithSQL(before)}
	analysed, _ := access.Analyze(r.Catalog, []*workload.Query{definition})
	locks := func(q *access.Query) bool {
		return slices.ContainsFunc(q.Accesses, func(a *access.Access) bool { return a.Locks && a.View != nil })
	}
	if len(analysed) == 0 || view.Verbatim != "" || slices.ContainsFunc(readers, locks) {
		return "", "", nil
	}
	r.readers, r.forNarrowest = readers, true
	_, suitNarrowest := r.Rewrite(analysed[0])
	accept := r.Accept
	r.forNarrowest, r.Accept = false, func(c Change) bool {
		return accept(c) && slices.ContainsFunc(suitNarrowest, func(other Change) bool { return other.Rule == c.Rule })
	}
	rewritten, changes := r.Rewrite(analysed[0])
	// The view must accept the same writes as before, and no more.
	if isUpdatable(rewritten.Resolve().Top) != isUpdatable(analysed[0].Resolve().Top) {
		return "", "", nil
	}
	return before, rewritten.SQL, changes
}

func isUpdatable(l *resolve.Level) bool {
	return len(l.Relations) == 1 && l.Relations[0].Name != nil && l.Select.WithClause == nil && !l.ReadsAllRows() &&
		l.Limit == nil && l.Offset == nil && !l.ReturnsSets
}

var startsClause = sqltext.NewKeywords(
	"from where group having order left right full cross join union except intersect")

// laidOut starts a line at each clause of a query that is printed on one.
func laidOut(sql string) string {
	var out strings.Builder
	// inQuery says of each open parenthesis whether it holds a query.
	inQuery, done := []bool{true}, 0
	tokens := append(sqltext.Tokens(sql), sqltext.Token{})
	for i, token := range tokens[1 : len(tokens)-1] {
		before, after := tokens[i], tokens[i+2]
		switch {
		case token.Is("("):
			inQuery = append(inQuery, after.Is("select", "with"))
		case token.Is(")"):
			inQuery = inQuery[:max(1, len(inQuery)-1)]
		case inQuery[len(inQuery)-1] && startsClause.Has(token) && before.End() < token.Start &&
			!before.Is("distinct", "within", "as", "left", "right", "full", "cross", "natural"):
			out.WriteString(sql[done:before.End()] + "\n" + strings.Repeat("  ", len(inQuery)-1))
			done = token.Start
		}
	}
	return out.String() + sql[done:]
}
