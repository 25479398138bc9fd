package tagset

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// list is some tags as the query gives them: single values and whole arrays.
type list struct {
	items, arrays []*pg.Node
}

func (l list) given() bool  { return len(l.items)+len(l.arrays) > 0 }
func (l list) single() bool { return len(l.items) == 1 && len(l.arrays) == 0 }

func (l list) with(other list) list {
	return list{slices.Concat(l.items, other.items), slices.Concat(l.arrays, other.arrays)}
}

// nullable reports whether one of the arrays may be NULL, which concatenation would hide.
func (l list) nullable() bool {
	return slices.ContainsFunc(l.arrays, func(array *pg.Node) bool {
		array = tree.Uncast(array)
		return array.GetAArrayExpr() == nil && array.GetAConst().GetSval() == nil && array.GetCoalesceExpr() == nil &&
			array.GetSubLink().GetSubLinkType() != pg.SubLinkType_ARRAY_SUBLINK
	})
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
	return slices.Contains([]string{"", "default", "C", "POSIX", `"C"`}, column.Collation) && (!domain || !column.Type.Array)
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
	if name, ok := map[string]string{"int2": "smallint", "int4": "integer", "int8": "bigint", "varchar": "varchar"}[column.Type.Base]; ok {
		return name
	}
	return family(column.Type)
}

// pure lists the functions that a tag or a number of tags may be computed with.
var pure = []string{"array_length", "btrim", "cardinality", "count", "lower", "string_to_array", "unnest", "upper"}

// isFixed holds for an expression with one value for the whole statement.
func (f finder) isFixed(node *pg.Node) bool {
	inside, aliases := map[*access.Access]bool{}, map[string]bool{}
	tree.Walk(node, func(n *pg.Node) bool {
		if relation := n.GetRangeVar(); relation != nil {
			inside[f.query.AccessOf(relation)] = true
		}
		if alias := n.GetRangeFunction().GetAlias(); alias != nil {
			aliases[alias.Aliasname] = true
			for _, name := range alias.Colnames {
				aliases[name.GetString_().GetSval()] = true
			}
		}
		return true
	})
	if inside[nil] || tree.PlainCall(tree.Uncast(node), "count", "unnest") != nil {
		return false
	}
	return !tree.Contains(node, func(n *pg.Node) bool {
		if ref := n.GetColumnRef(); ref != nil {
			owner, _ := f.query.ColumnOf(ref)
			return !inside[owner] && (owner != nil || !aliases[tree.ColumnName(n)])
		}
		return n.GetFuncCall() != nil && tree.PlainCall(n, pure...) == nil || n.GetCollateClause() != nil || n.GetLockingClause() != nil
	})
}

// fits reports whether a fixed value is of the family, or takes its type from the column that it is compared with.
func (f finder) fits(node *pg.Node, wanted string) bool {
	switch n := node.GetNode().(type) {
	case *pg.Node_ParamRef:
		return true
	case *pg.Node_AConst:
		_, notWhole := strconv.ParseInt(n.AConst.GetFval().GetFval(), 10, 64)
		return n.AConst.Isnull || n.AConst.GetSval() != nil || wanted == "integer" && (n.AConst.GetIval() != nil || notWhole == nil)
	case *pg.Node_TypeCast:
		return family(f.catalog.TypeOf(n.TypeCast.TypeName)) == wanted
	case *pg.Node_AArrayExpr:
		return !slices.ContainsFunc(n.AArrayExpr.Elements, func(e *pg.Node) bool { return !f.fits(e, wanted) })
	case *pg.Node_AExpr:
		return tree.BuiltIn(n.AExpr.Name) == "||" && f.fits(n.AExpr.Lexpr, wanted) && f.fits(n.AExpr.Rexpr, wanted)
	case *pg.Node_SubLink:
		targets := n.SubLink.Subselect.GetSelectStmt().GetTargetList()
		yields := n.SubLink.SubLinkType == pg.SubLinkType_EXPR_SUBLINK || n.SubLink.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK
		return yields && len(targets) == 1 && f.fits(targets[0].GetResTarget().GetVal(), wanted)
	case *pg.Node_ColumnRef:
		owner, name := f.query.ColumnOf(n.ColumnRef)
		return owner != nil && isTag(owner.Table.Column(name)) && family(owner.Table.Column(name).Type) == wanted
	case *pg.Node_FuncCall:
		switch tree.BuiltIn(n.FuncCall.Funcname) {
		case "unnest":
			return len(n.FuncCall.Args) == 1 && f.fits(n.FuncCall.Args[0], wanted)
		case "array_length", "cardinality", "count":
			return wanted == "integer"
		}
		return wanted == "text"
	}
	return false
}

// accepts reports whether every value of a list can be passed for the tag column.
func (f finder) accepts(tags list, tag *catalog.Column) bool {
	return isTag(tag) && tags.given() && !slices.ContainsFunc(slices.Concat(tags.items, tags.arrays), func(value *pg.Node) bool {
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
	if left, op, right := comparison(node, isColumn); op == "=" {
		return left, list{items: []*pg.Node{right}}
	}
	if left, inner := membership(node); inner != nil {
		return left, list{arrays: []*pg.Node{sublink(pg.SubLinkType_ARRAY_SUBLINK, inner)}}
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
	return slices.ContainsFunc(array.GetAArrayExpr().Elements, func(e *pg.Node) bool { return e.GetAArrayExpr() != nil })
}

// membership reads "left IN (inner)".
func membership(node *pg.Node) (left *pg.Node, inner *pg.SelectStmt) {
	link := node.GetSubLink()
	if link.GetSubLinkType() != pg.SubLinkType_ANY_SUBLINK || len(link.OperName) > 0 && tree.BuiltIn(link.OperName) != "=" {
		return nil, nil
	}
	return link.Testexpr, link.Subselect.GetSelectStmt()
}
