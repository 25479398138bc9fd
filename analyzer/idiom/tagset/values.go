package tagset

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// list is some tags as the query gives them: single values and whole arrays. Either can be a SELECT.
type list struct {
	items, arrays []*pg.Node
	// emptyIfNull holds the arrays to pass as empty where they are NULL.
	emptyIfNull []*pg.Node
}

func (l list) given() bool  { return len(l.items)+len(l.arrays) > 0 }
func (l list) single() bool { return len(l.items) == 1 && len(l.arrays) == 0 }

func (l list) with(other list) list {
	return list{
		slices.Concat(l.items, other.items), slices.Concat(l.arrays, other.arrays),
		slices.Concat(l.emptyIfNull, other.emptyIfNull),
	}
}

// nullable reports whether one of the arrays may be NULL, which concatenation would hide.
func (l list) nullable() bool { return len(l.neverNull().emptyIfNull) > len(l.emptyIfNull) }

// neverNull returns the list with NULL arrays made empty.
func (l list) neverNull() list {
	for _, node := range l.arrays {
		array := tree.Uncast(node)
		if array.GetAArrayExpr() == nil && array.GetAConst().GetSval() == nil && array.GetCoalesceExpr() == nil &&
			array.GetSelectStmt() == nil && tree.Subquery(array, pg.SubLinkType_ARRAY_SUBLINK) == nil {
			l.emptyIfNull = lists.With(slices.Clip(l.emptyIfNull), node)
		}
	}
	return l
}

// size returns the number of tags, where the text shows it.
func (l list) size() (int, bool) { return len(l.items), len(l.arrays) == 0 }

// family groups the types that compare as one. It is "" for a type that cannot be a tag:
// one whose equal values may differ, or whose operators are not built in.
func family(t catalog.Type) string {
	switch {
	case t.Defined != nil && t.Defined.Kind == "enum":
		return t.Defined.Name.SQL()
	case t.Base == "int2", t.Base == "int4", t.Base == "int8":
		return "integer"
	case t.Base == "text", t.Base == "varchar":
		return "text"
	case t.Base == "uuid":
		return "uuid"
	}
	return ""
}

func isInteger(column *catalog.Column) bool {
	return column != nil && family(column.Type) == "integer" && !column.Type.Array
}

func isTag(column *catalog.Column) bool {
	if column == nil || family(column.Type) == "" {
		return false
	}
	// Another collation may call different strings equal, and arrays of a domain have their own operators.
	domain := column.Type.Defined != nil && column.Type.Defined.Kind == "domain"
	return slices.Contains([]string{"", "default", "C", "POSIX", `"C"`}, column.Collation) &&
		(!domain || !column.Type.Array)
}

// TagType is the SQL type of one tag, without a length or domain.
func (l Layout) TagType() string { return baseType(l.Tag) }

// PositionType is the SQL type of an id or segment number.
func (l Layout) PositionType() string { return baseType(l.Position) }

// ListType is the SQL type of a list of tags. It takes every value that a query could compare with a tag.
func (l Layout) ListType() string {
	if wide, ok := map[string]string{"integer": "bigint", "text": "text"}[family(l.Tag.Type)]; ok && !l.Tag.Type.Array {
		return wide + "[]"
	}
	return l.TagType() + "[]"
}

// TextTags reports whether tags are strings.
func (l Layout) TextTags() bool { return family(l.Tag.Type) == "text" }

func baseType(column *catalog.Column) string {
	switch {
	case column.Type.Base == "varchar":
		return "varchar"
	case family(column.Type) == "integer":
		return catalog.BuiltIn(column.Type.Base).SQL
	}
	return family(column.Type)
}

// pure lists the functions that a tag or a number of tags may be computed with.
var pure = []string{"array_length", "btrim", "cardinality", "count", "lower", "string_to_array", "unnest", "upper"}

// isFixed holds for an expression with one value for the whole statement.
func (f finder) isFixed(value *pg.Node) bool {
	tables := tree.Collect(func(n *pg.Node) bool { return f.Item(n) != nil }, value)
	return tree.PlainCall(tree.Uncast(value), "count", "unnest") == nil && !tree.Contains(value, func(n *pg.Node) bool {
		if ref := n.GetColumnRef(); ref != nil {
			return !slices.ContainsFunc(tables, f.Columns[ref].IsFrom)
		}
		return n.GetRangeVar() != nil && f.query.AccessOf(n.GetRangeVar()) == nil ||
			n.GetFuncCall() != nil && tree.PlainCall(n, pure...) == nil ||
			n.GetCollateClause() != nil || n.GetLockingClause() != nil
	})
}

// fits reports whether a fixed value is of the family, or takes its type from the column that it is compared with.
func (f finder) fits(node *pg.Node, wanted string) bool {
	if targets := node.GetSelectStmt().GetTargetList(); len(targets) == 1 {
		node = targets[0].GetResTarget().Val
	}
	return f.Exprs[node] != nil && fits(f.Exprs[node], wanted)
}

func fits(e *resolve.Expr, wanted string) bool {
	switch {
	case e.Is(resolve.Parameter), e.Is(resolve.String), e.Is(resolve.Null):
		return true
	case e.Is(resolve.Array), e.Is(resolve.Operator, "||"), e.Is(resolve.Call, "unnest"):
		return lists.All(e.Args, func(arg *resolve.Expr) bool { return fits(arg, wanted) })
	case e.Is(resolve.Subquery, "", resolve.ArrayQuery):
		return len(e.Subquery.Outputs) == 1 && fits(e.Subquery.Outputs[0].Expr, wanted)
	case e.Is(resolve.Column):
		return isTag(e.Origin().Declaration()) && family(*e.Type) == wanted
	}
	return (e.Is(resolve.Number) || e.Is(resolve.Cast) || e.Is(resolve.Call) || e.Is(resolve.Aggregate)) &&
		family(*e.Type) == wanted
}

// accepts reports whether every value of a list can be passed for the tag column.
func (f finder) accepts(tags list, tag *catalog.Column) bool {
	return isTag(tag) && tags.given() &&
		!slices.ContainsFunc(slices.Concat(tags.items, tags.arrays), func(value *pg.Node) bool {
			return !f.isFixed(value) || !f.fits(value, family(tag.Type))
		})
}

// tagFilter reads "column = value", IN, "= ANY", or an OR of those, on a column of a.
func (f finder) tagFilter(node *pg.Node, a *access.Access) (*catalog.Column, list) {
	var column *catalog.Column
	var all list
	for _, arm := range tree.Operands(node, pg.BoolExprType_OR_EXPR) {
		left, tags := equality(arm, func(n *pg.Node) bool { return f.column(n, a) != nil })
		named := f.column(left, a)
		if named == nil || named.Type.Array || column != nil && named != column || !f.accepts(tags, named) {
			return nil, list{}
		}
		column, all = named, all.with(tags)
	}
	return column, all
}

func equality(node *pg.Node, isColumn func(*pg.Node) bool) (*pg.Node, list) {
	if left, op, right := tree.Compared(node, isColumn); op == "=" {
		return left, list{items: []*pg.Node{right}}
	}
	if left, inner := tree.InSubquery(node); inner != nil {
		return left, list{arrays: []*pg.Node{tree.SelectNode(inner)}}
	}
	switch expr := node.GetAExpr(); {
	case tree.BuiltIn(expr.GetName()) != "=":
	case expr.Kind == pg.A_Expr_Kind_AEXPR_IN:
		return expr.Lexpr, list{items: expr.Rexpr.GetList().GetItems()}
	case expr.Kind == pg.A_Expr_Kind_AEXPR_OP_ANY && expr.Rexpr.GetAArrayExpr() != nil && !isNested(expr.Rexpr):
		return expr.Lexpr, list{items: expr.Rexpr.GetAArrayExpr().Elements}
	case expr.Kind == pg.A_Expr_Kind_AEXPR_OP_ANY:
		return expr.Lexpr, list{arrays: []*pg.Node{expr.Rexpr}}
	}
	return nil, list{}
}

func isNested(array *pg.Node) bool {
	return slices.ContainsFunc(array.GetAArrayExpr().Elements, func(e *pg.Node) bool {
		return e.GetAArrayExpr() != nil
	})
}
