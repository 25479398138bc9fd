package catalog

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/syntax"
)

// maxColumns is the server's own limit.
const maxColumns = 1600

// implicitName joins a table, its columns and a label as the server does: the longer of
// the first two gives way until the whole fits.
func implicitName(table string, columns []string, label string) string {
	middle := strings.Join(columns, "_")
	room := quote.MaxNameBytes - len(label) - 1
	if middle == "" {
		return quote.Clip(table, room) + "_" + label
	}
	room--
	forTable := min(len(table), max(room-len(middle), (room+1)/2))
	return quote.Clip(table, forTable) + "_" + quote.Clip(middle, room-forTable) + "_" + label
}

// chooseName numbers an implicit name's label until it is free in the table's schema.
func chooseName(table Name, columns []string, label string, taken func(Name) bool) string {
	name := implicitName(table.Name, columns, label)
	for n := 1; taken(Name{table.Schema, name}); n++ {
		name = implicitName(table.Name, columns, label+strconv.Itoa(n))
	}
	return name
}

func (c *Catalog) constraintExists(name Name) bool { return len(c.constraints[name]) > 0 }

// distinctNames numbers the repeats among the names of an index's columns.
func distinctNames(names []string) []string {
	for i, name := range names {
		for n := 1; slices.Contains(names[:i], names[i]); n++ {
			number := strconv.Itoa(n)
			names[i] = quote.Clip(name, quote.MaxNameBytes-len(number)) + number
		}
	}
	return names
}

// outputName is the name that the server gives an expression's column, or "" if it finds none.
func outputName(node *pg.Node) string {
	name, _ := figureName(node)
	return name
}

// figureName also reports whether the name is a good one, which a cast around it keeps.
func figureName(node *pg.Node) (name string, good bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return dotted(n.ColumnRef.Fields).Name, true
	case *pg.Node_FuncCall:
		return dotted(n.FuncCall.Funcname).Name, true
	case *pg.Node_AIndirection:
		for _, step := range slices.Backward(n.AIndirection.Indirection) {
			if syntax.Word(step) != "" {
				return syntax.Word(step), true
			}
		}
		return figureName(n.AIndirection.Arg)
	case *pg.Node_CollateClause:
		return figureName(n.CollateClause.Arg)
	case *pg.Node_TypeCast:
		return goodNameOr(n.TypeCast.Arg, dotted(n.TypeCast.TypeName.Names).Name)
	case *pg.Node_CaseExpr:
		return goodNameOr(n.CaseExpr.Defresult, "case")
	}
	name = constructName(node)
	return name, name != ""
}

func goodNameOr(node *pg.Node, fallback string) (string, bool) {
	if name, good := figureName(node); good {
		return name, true
	}
	return fallback, false
}

// constructName names the constructs that read like function calls.
func constructName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
	case *pg.Node_AArrayExpr:
		return "array"
	case *pg.Node_RowExpr:
		return "row"
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_GroupingFunc:
		return "grouping"
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_XmlExpr:
		return strings.ToLower(strings.TrimPrefix(n.XmlExpr.Op.String(), "IS_"))
	case *pg.Node_SqlvalueFunction:
		return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.SqlvalueFunction.Op.String(), "SVFOP_"), "_N"))
	case *pg.Node_SubLink:
		return sublinkName(n.SubLink)
	}
	return ""
}

func sublinkName(link *pg.SubLink) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		query := link.Subselect.GetSelectStmt()
		for query.GetLarg() != nil {
			query = query.Larg
		}
		if targets := query.GetTargetList(); len(targets) > 0 {
			return TargetName(targets[0].GetResTarget())
		}
	}
	return ""
}

// TargetName is the name that the server gives an item of a select list.
func TargetName(target *pg.ResTarget) string {
	if target.Name != "" {
		return target.Name
	}
	if name := outputName(target.Val); name != "" {
		return name
	}
	return "?column?"
}
