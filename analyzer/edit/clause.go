package edit

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// Clause is a clause of a SELECT.
type Clause int

// The clauses, in the order in which they are written.
const (
	// Distinct is all of DISTINCT or DISTINCT ON (...).
	Distinct Clause = iota + 1
	Targets
	From
	Where
	GroupBy
	Having
	Window
	OrderBy
	// Limit is also FETCH FIRST, which can only be removed.
	Limit
	Offset
	Locking
)

var keywords = [...]string{
	From: "FROM", Where: "WHERE", GroupBy: "GROUP BY", Having: "HAVING", Window: "WINDOW", OrderBy: "ORDER BY",
	Limit: "LIMIT", Offset: "OFFSET", Locking: "FOR",
}

// Clause returns a placeholder for what follows a clause's keyword. A WHERE or HAVING that the SELECT
// lacks can still be joined to other conditions with AND.
func (e *Editor) Clause(sel *pg.SelectStmt, clause Clause) string {
	_, body := e.clauseSpans(sel, clause)
	return e.placeholder(body)
}

// SetClause replaces what follows a clause's keyword, and adds the clause if the SELECT lacks it.
func (e *Editor) SetClause(sel *pg.SelectStmt, clause Clause, sql string) {
	whole, body := e.clauseSpans(sel, clause)
	if whole.from == whole.to {
		keyword := strings.TrimPrefix(keywords[clause]+" ", " ")
		e.add(change{span: whole, sql: e.separator(sel, clause) + keyword + e.placeholder(body)})
	}
	e.add(change{span: body, sql: sql})
}

// AddCondition joins a condition to a SELECT's WHERE clause with AND. Enclose one that has an OR in parentheses.
func (e *Editor) AddCondition(sel *pg.SelectStmt, condition string) {
	e.SetClause(sel, Where, e.Clause(sel, Where)+" AND "+condition)
}

// RemoveClauses takes clauses out of a SELECT, if it has them.
func (e *Editor) RemoveClauses(sel *pg.SelectStmt, clauses ...Clause) {
	for _, clause := range clauses {
		if whole, _ := e.clauseSpans(sel, clause); whole.from < whole.to {
			e.add(change{span: whole})
		}
	}
}

// separator is the white space to put before a new clause: a new line where FROM has one.
func (e *Editor) separator(sel *pg.SelectStmt, clause Clause) string {
	from, _ := e.clauseSpans(sel, From)
	line := e.sql[max(0, strings.LastIndex(e.sql[:from.from], "\n")):from.from]
	if clause > From && line != "" && strings.TrimSpace(line) == "" {
		return line
	}
	return " "
}

// clauseSpans finds a clause with and without its keyword. For a missing one both are empty, where it would stand.
func (e *Editor) clauseSpans(sel *pg.SelectStmt, clause Clause) (whole, body span) {
	statement := e.spanOf(tree.SelectNode(sel))
	starts := e.clauseStarts(sel, statement)
	if e.err != nil {
		return whole, body
	}
	start, present := starts[clause]
	end := e.tokenAt(statement.to)
	for other, at := range starts {
		if at > start && present || other > clause && (!present || at == start) {
			end = min(end, at)
		}
	}
	whole = span{from: e.tokens[end-1].End(), to: e.tokens[end-1].End(), depth: statement.depth, clause: clause}
	body = whole
	if first := start + len(strings.Fields(keywords[clause])); present && first < end {
		whole.from, body.from = e.tokens[start].Start, e.tokens[first].Start
	}
	if body.isBody = true; clause == Where || clause == Having {
		body.kind = expression
	}
	return whole, body
}

// clauseStarts returns the index of the first token of each clause that a SELECT has.
func (e *Editor) clauseStarts(sel *pg.SelectStmt, statement span) map[Clause]int {
	starts := map[Clause]int{}
	i, end := e.tokenAt(statement.from), e.tokenAt(statement.to)
	if sel.Rarg != nil {
		i = e.tokenAt(e.spanOf(tree.SelectNode(sel.Rarg)).to)
	} else {
		for i < end && !e.tokens[i].Is("select") {
			i = e.next(i)
		}
		if i++; i > end {
			e.fail("the clauses of the SELECT cannot be found in the query's text")
		} else if len(sel.DistinctClause) > 0 {
			starts[Distinct] = i
			if i++; sel.DistinctClause[0].GetNode() != nil {
				i = e.next(i + 1)
			}
		}
		starts[Targets] = i
	}
	for ; i < end; i = e.next(i) {
		if clause := e.clauseAt(i); clause > 0 && starts[clause] == 0 {
			starts[clause] = i
		}
	}
	return starts
}

// clauseAt returns the clause that token i begins, or 0. The same words occur in names and in expressions.
func (e *Editor) clauseAt(i int) Clause {
	token, before := e.tokens[i], e.tokens[i-1]
	if before.Is(".", "as", "within", "collation") || before.Is("distinct") && e.tokens[i-2].Is("is", "not") {
		return 0
	}
	if token.Is("fetch") {
		return Limit
	}
	return Clause(max(0, slices.IndexFunc(keywords[:], func(keyword string) bool {
		return token.Is(strings.TrimSuffix(keyword, " BY"))
	})))
}
