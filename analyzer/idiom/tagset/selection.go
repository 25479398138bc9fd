package tagset

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// selection is the set of ids that have all of some tags and (with either: or) any of others,
// less those that have one of a third list. Its zero value is no selection.
type selection struct {
	Layout
	all, any, none list
	either         bool
	// matching is the n of HAVING count(*) = n, where only the server can tell whether that means all.
	matching *pg.Node
	// combined is set once a set operation, HAVING or array operator has taken part.
	combined bool
	// repeats is set when the query may return an id more than once.
	repeats bool
	// after is the lower bound of a page.
	after *pg.Node
}

func (s selection) found() bool { return s.Table != nil }

// oneTag selects the ids with one tag. It is kept as any, and moves to all in an intersection.
func (s selection) oneTag() bool { return s.any.single() && !s.all.given() }

func (s selection) onlyAny() bool { return !s.all.given() && !s.none.given() }

func (s selection) compatible(other selection) bool {
	return s.found() && s.Layout == other.Layout && s.after == nil && other.after == nil
}

func (s selection) intersect(other selection) selection {
	if !s.compatible(other) || s.either || other.either {
		return selection{}
	}
	for _, side := range []*selection{&s, &other} {
		if side.oneTag() && s.matching == nil && other.matching == nil {
			side.all, side.any = side.any, list{}
		}
	}
	both := func(a, b list) bool { return a.given() && b.given() }
	if both(s.any, other.any) ||
		both(s.all, other.all) && (s.matching != nil || other.matching != nil || s.all.with(other.all).nullable()) ||
		both(s.none, other.none) && s.Tag.Type.Array && s.none.with(other.none).nullable() {
		return selection{}
	}
	if s.matching == nil {
		s.matching = other.matching
	}
	s.all, s.any, s.none = s.all.with(other.all), s.any.with(other.any), s.none.with(other.none)
	s.combined = s.combined || other.combined
	return s
}

func (s selection) union(other selection) selection {
	if !other.onlyAny() {
		s, other = other, s
	}
	if !s.compatible(other) || !other.onlyAny() || s.none.given() || s.all.given() && s.any.given() && !s.either {
		return selection{}
	}
	s.any, s.either = s.any.with(other.any), s.all.given()
	return s
}

func (s selection) except(other selection) selection {
	if !s.compatible(other) || !other.onlyAny() || s.Tag.Type.Array && s.none.nullable() {
		return selection{}
	}
	// On arrays a NULL none_of matches no row, as NOT && does, while EXCEPT would remove none.
	if s.Tag.Type.Array {
		other.any = other.any.neverNull()
	}
	s.none = s.none.with(other.any)
	return s
}

// operand reads a block whose rows are the ids of a selection, in any order and with no limit.
func (f finder) operand(block *pg.SelectStmt) selection {
	if block == nil || tree.Limited(block) {
		return selection{}
	}
	return f.ids(block)
}

// ids reads a block whose one column is the ids of a selection, before its ORDER BY and LIMIT.
func (f finder) ids(block *pg.SelectStmt) selection {
	// CTEs that each name the one before twice would take exponential time.
	const maxVisits = 10_000
	if *f.visits++; *f.visits > maxVisits || !f.isOrdinary(block) {
		return selection{}
	}
	if block.Op != pg.SetOperation_SETOP_NONE {
		return f.setOperation(block)
	}
	if len(block.TargetList) != 1 {
		return selection{}
	}
	s := f.rows(block, block.TargetList[0].GetResTarget().GetVal())
	s.repeats = s.repeats && len(block.DistinctClause) == 0
	return s
}

func (f finder) setOperation(block *pg.SelectStmt) selection {
	if block.All {
		return selection{}
	}
	s := f.operand(block.Larg)
	if !s.found() {
		return s
	}
	switch other := f.operand(block.Rarg); block.Op {
	case pg.SetOperation_SETOP_INTERSECT:
		s = s.intersect(other)
	case pg.SetOperation_SETOP_UNION:
		s = s.union(other)
	default:
		s = s.except(other)
	}
	s.combined, s.repeats = true, false
	return s
}

// rows reads a block's FROM, WHERE, GROUP BY and HAVING as a selection. The id is the
// expression that the caller takes to be its id, or nil where only the number of rows matters.
func (f finder) rows(block *pg.SelectStmt, id *pg.Node) selection {
	inner := f.subquery(block)
	if inner == nil {
		return f.filter(block, id, nil)
	}
	if len(block.GroupClause) > 0 || block.HavingClause != nil || tree.Limited(inner) {
		return selection{}
	}
	s := f.ids(inner)
	if !s.found() && id == nil && block.WhereClause == nil && f.isOrdinary(inner) && len(inner.DistinctClause) == 0 &&
		len(inner.GroupClause) > 0 {
		return f.countedGroups(inner)
	}
	isID := func(node *pg.Node) bool { return f.Columns[node.GetColumnRef()].IsFrom(block.FromClause[0]) }
	starred := f.Stars[id.GetColumnRef()]
	if !s.found() || id != nil && !isID(id) && (len(starred) != 1 || !starred[0].IsFrom(block.FromClause[0])) {
		return selection{}
	}
	if block.WhereClause != nil {
		_, op, bound := tree.Compared(block.WhereClause, isID)
		if op != ">" || s.after != nil || !f.isNumber(bound) {
			return selection{}
		}
		s.after = bound
	}
	return s
}

// countedGroups reads a grouped block whose select list is never looked at, such as SELECT 1.
func (f finder) countedGroups(block *pg.SelectStmt) selection {
	for _, target := range block.TargetList {
		value := target.GetResTarget().GetVal()
		if value.GetAConst() == nil && value.GetColumnRef() == nil && tree.PlainCall(value, "count") == nil {
			return selection{}
		}
	}
	return f.filter(block, nil, nil)
}

func (f finder) isNumber(node *pg.Node) bool { return f.isFixed(node) && f.fits(node, "integer") }
