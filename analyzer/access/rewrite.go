package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// edit replaces one filter or value in a query's text, and leaves the rest as its author wrote it.
type edit struct {
	at *pg.Node
	// sql names what it replaces as {filter}, valueType as {type}, and other parts of the text by their keys.
	sql       string
	valueType string
	parts     map[string]*pg.Node
	// columns are the references that sql takes to be bare columns of the table.
	columns map[*pg.ColumnRef]tableColumn
}

// dropUnsoundEdits withdraws the rewrites whose assumptions the whole query does not bear out.
func (q *Query) dropUnsoundEdits() {
	for _, a := range q.Accesses {
		for i, o := range a.Obstacles {
			if !q.sound(o.edit) {
				a.Obstacles[i].edit, a.Obstacles[i].Plain = nil, nil
			}
		}
	}
}

func (q *Query) sound(e *edit) bool {
	return e != nil && all(slices.Collect(maps.Keys(e.columns)), func(ref *pg.ColumnRef) bool {
		return q.columns[ref] == e.columns[ref]
	})
}

// Rewrite returns the query without the obstacles and unshipped filters that have an exact
// equivalent, or "" if none has. It takes the same parameters and returns the same rows.
func (q *Query) Rewrite() string {
	var edits []*edit
	for _, a := range q.Accesses {
		for _, o := range a.Obstacles {
			// An index is of no use to a filter that stays on this side of a foreign table.
			if a.Table.Kind != catalog.ForeignTable {
				edits = append(edits, o.edit)
			}
		}
		for _, u := range a.Unshipped {
			edits = append(edits, u.edit)
		}
	}
	if edits = slices.DeleteFunc(edits, func(e *edit) bool { return e == nil }); len(edits) == 0 {
		return ""
	}
	text := queryText{q.SQL, sqltext.Tokens(q.SQL)}
	type replacement struct {
		span
		sql string
	}
	var replacements []replacement
	for _, e := range edits {
		at, ok := text.find(e.at)
		i := slices.IndexFunc(replacements, func(other replacement) bool { return other.span == at })
		if i < 0 {
			i, replacements = len(replacements), append(replacements, replacement{at, q.SQL[at.from:at.to]})
		}
		if replacements[i].sql = text.fill(e, replacements[i].sql); !ok || replacements[i].sql == "" {
			return ""
		}
	}
	slices.SortFunc(replacements, func(a, b replacement) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, r := range replacements {
		// A filter inside one that is already replaced stays as it is.
		if r.from >= done {
			out.WriteString(q.SQL[done:r.from] + r.sql)
			done = r.to
		}
	}
	return strings.TrimSpace(out.String() + q.SQL[done:])
}

type queryText struct {
	sql    string
	tokens []sqltext.Token
}

type span struct{ from, to int }

// fill returns an edit's SQL, or "" when a part of it cannot be found in the text.
func (t queryText) fill(e *edit, filter string) string {
	pairs := []string{"{filter}", filter, "{type}", e.valueType}
	for key, node := range e.parts {
		at, ok := t.find(node)
		if !ok {
			return ""
		}
		part := t.sql[at.from:at.to]
		if node.GetAExpr() != nil || node.GetCollateClause() != nil || strings.HasPrefix(part, "-") ||
			node.GetFuncCall().GetFuncformat() == pg.CoercionForm_COERCE_SQL_SYNTAX {
			part = "(" + part + ")"
		}
		pairs = append(pairs, key, part)
	}
	return strings.NewReplacer(pairs...).Replace(e.sql)
}

// A node's first and last tokens, such as parentheses and a type's words, have no location in the tree.
const maxTokensBefore, maxTokensAfter = 6, 16

// find returns the shortest text around a node's located tokens that parses to the same thing.
func (t queryText) find(node *pg.Node) (span, bool) {
	want, err := tree.Deparse(node)
	first, last := len(t.tokens), -1
	tree.Walk(node, func(part *pg.Node) bool {
		if i, found := slices.BinarySearchFunc(t.tokens, location(part), func(token sqltext.Token, at int) int { return token.Start - at }); found {
			first, last = min(first, i), max(last, i)
		}
		return true
	})
	if err != nil || last < 0 {
		return span{}, false
	}
	for from := first; from >= max(0, first-maxTokensBefore) && (from == first || t.tokens[from].Is("(")); from-- {
		for to := last; to < min(len(t.tokens), last+maxTokensAfter); to++ {
			at := span{t.tokens[from].Start, t.tokens[to].End()}
			if parsed, err := tree.Parse("SELECT " + t.sql[at.from:at.to]); err == nil {
				if got, _ := tree.Deparse(parsed); got == "SELECT "+want {
					return at, true
				}
			}
		}
	}
	return span{}, false
}

// location is the offset of a node's own token, or -1.
func location(node *pg.Node) int {
	message := node.ProtoReflect()
	inner := message.Get(message.WhichOneof(message.Descriptor().Oneofs().Get(0))).Message().Interface()
	if located, ok := inner.(interface{ GetLocation() int32 }); ok {
		return int(located.GetLocation())
	}
	return -1
}

func holds(root, wanted *pg.Node) bool {
	return tree.Contains(root, func(node *pg.Node) bool { return node == wanted })
}

func firstColumnRef(root *pg.Node) (found *pg.Node) {
	tree.Walk(root, func(node *pg.Node) bool {
		if found == nil && node.GetColumnRef() != nil {
			found = node
		}
		return found == nil
	})
	return found
}
