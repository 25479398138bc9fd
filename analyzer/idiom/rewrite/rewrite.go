// Package rewrite finds equivalent forms of a query that the planner can run faster.
//
// Each rule looks at one block: a SELECT, an UPDATE or a DELETE. It offers a change only where the result is the same
// for all data and parameters, and marks the change as doubtful unless it should clearly win. After each change the
// query is resolved again, so a rule never meets another's half-made work.
package rewrite

import (
	"slices"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/dialect"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/size"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/tree"
)

// rules are tried in order. Those that simplify a query come before those that repeat parts of it.
var rules = []func(*block){
	bareColumn, keysetBound, alwaysTrue,
	notIn, countToExists, unmatchedJoin, inToExists, joinedDistinct, distinctJoin, countRows, countWholeRow,
	orInExists, orInJoin, orToUnion, orToArray, orToKeys,
	separateCounts, pageFirst, pageOfSubquery, pageInside, groupFirst,
	filterIntoGroups, aggregateOnce, probeEachKey, boundAcrossJoin, recursiveList,
	joinByArray, citextPattern,
}

// These bound the work on one query: its changes, and the FROM items of a block that the rules look at.
const maxChanges, maxItems = 12, 16

// Rewriter holds what the rules know besides the query. It is safe for concurrent use.
type Rewriter struct {
	dialect.Dialect
	Catalog *catalog.Catalog
	Sizes   size.Sizes
	Stats   stats.Stats
	// Accept chooses among the changes that the rules offer.
	Accept func(Change) bool
	// IgnoresConstraints keeps the rules from relying on NOT NULL, unique keys and foreign keys.
	IgnoresConstraints bool

	// readers is set for the definition of a view. It holds the queries whose filters and limits apply to it.
	readers      []*access.Query
	forNarrowest bool
}

// Change is one use of a rule.
type Change struct {
	// Rule names the kind of change.
	Rule string
	// Table is the one that the query then reads less of.
	Table *catalog.Table
	// Message says what to do, and Reason why.
	Message, Reason string
	// Doubtful is set where the change is exact, but may not be faster.
	Doubtful bool
	// LocksMore is set where the query then locks rows that it does not return.
	LocksMore bool
	// Needs holds the indexes without which the change would not gain.
	Needs []Need
}

// Rewrite makes every accepted change. It returns the query as it then stands.
func (r *Rewriter) Rewrite(q *access.Query) (*access.Query, []Change) {
	var changes []Change
	// A rewrite would lose the clauses that the parser lacks, and the characters that were not valid UTF-8.
	if !mayGain(q) || q.Lifted.Approximate || q.SQL != q.Runnable || strings.ContainsRune(q.SQL, utf8.RuneError) {
		return q, nil
	}
	for len(changes) < maxChanges {
		s := newStatement(r, q)
		if s.applyOneRule(); s.next == nil {
			break
		}
		q, changes = s.next, append(changes, s.change)
	}
	return q, changes
}

// mayGain rules most queries out without a look at their trees.
func mayGain(q *access.Query) bool {
	isChoice := func(c access.Condition) bool {
		return c.Test == access.Or || c.Test == access.RowRange || c.Test == access.In || c.Test == access.Other ||
			len(c.Values) > 0 && c.Values[0].Kind == access.Joined
	}
	isCitextPattern := func(c access.Condition) bool { return c.Test == access.Match && c.Operand.Type().Is("citext") }
	return slices.ContainsFunc(q.Accesses, func(a *access.Access) bool {
		if slices.ContainsFunc(a.Conditions, isCitextPattern) {
			return true
		}
		return a.Action != access.Insert && (len(q.Accesses) > 1 || len(a.Obstacles) > 0 || a.Block.Aggregates ||
			a.Block.Parent != nil || a.Block.Offset != nil ||
			a.Block.Limit != nil && slices.ContainsFunc(a.Conditions, isChoice))
	})
}

func (s *statement) applyOneRule() {
	for _, rule := range rules {
		for _, b := range s.blocks {
			if rule(b); s.next != nil {
				return
			}
		}
	}
}

// offer makes a change, if it is the first that is accepted and the result has the same columns and parameters.
func (b *block) offer(change Change, edit func(*editor)) {
	if b.next != nil || change.Table == nil || !b.Accept(change) {
		return
	}
	e := newEditor(b)
	edit(e)
	sql, err := e.SQL()
	if err != nil || e.refused {
		return
	}
	next, err := b.query.Reanalyze(sql)
	if err != nil {
		return
	}
	after := next.Resolve()
	was, is := firstUses(b.Info, b.query.Node), firstUses(after, next.Node)
	for number, typ := range was {
		if typ != "" && is[number] != "" && typ != is[number] {
			return
		}
	}
	if slices.EqualFunc(b.Top.Outputs, after.Top.Outputs, sameColumn) {
		b.next, b.change = next, change
	}
}

// firstUses returns the type that each parameter is first cast to or compared with, where that is known.
// The server gives that type to a parameter that the driver leaves open, so a rewrite must keep it.
func firstUses(info *resolve.Info, root *pg.Node) map[int]string {
	types, first := map[int]string{}, map[int]int32{}
	tree.Walk(root, func(node *pg.Node) bool {
		e := info.Exprs[node]
		if e == nil || e.Form != resolve.Cast && !e.Is(resolve.Operator, "=", "<>", "<", "<=", ">", ">=") {
			return true
		}
		for i, arg := range e.Args {
			at, seen := first[arg.Index]
			if ref := arg.Node.GetParamRef(); ref != nil && (!seen || ref.Location < at) {
				typ := e.Type
				if e.Form != resolve.Cast {
					typ = e.Args[len(e.Args)-1-i].Type
				}
				types[arg.Index], first[arg.Index] = strings.Replace(typ.Base, "varchar", "text", 1), ref.Location
			}
		}
		return true
	})
	return types
}

func sameColumn(a, b resolve.Field) bool {
	return a.Name == b.Name && (a.Type.Base == "" || b.Type.Base == "" || a.Type.SameBase(b.Type))
}
