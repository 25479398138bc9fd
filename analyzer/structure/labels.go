package structure

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// Labels maps the name of each stored column to the constants that the schema lists for a column of that name.
type Labels map[string]map[string]bool

// LabelsOf collects labels from enums, checks, textual defaults and indexes.
func LabelsOf(schema *catalog.Catalog) Labels {
	labels := Labels{}
	for _, table := range schema.Tables() {
		if table.Kind == catalog.View || table.PartitionOf != nil {
			continue
		}
		for _, column := range table.Columns {
			labels.addColumn(column)
		}
		for _, constraint := range table.Constraints {
			labels.addComparisons(constraint.Check)
		}
		for _, index := range table.Indexes {
			labels.addComparisons(index.Predicate)
			for _, key := range index.Keys {
				labels.addComparisons(key.Expr)
			}
		}
	}
	return labels
}

func (l Labels) addColumn(column *catalog.Column) {
	if l[column.Name] == nil {
		l[column.Name] = map[string]bool{}
	}
	// A number that is a default is often an id, such as that of the first tenant.
	if text := tree.Uncast(column.Default.Tree()).GetAConst().GetSval(); text != nil {
		l[column.Name][text.Sval] = true
	}
	for typ := column.Type.Defined; typ != nil; typ = typ.Underlying.Defined {
		for _, label := range typ.Labels {
			l[column.Name][label] = true
		}
		for _, check := range typ.Checks {
			l.addConstants(column.Name, check.Check.Tree())
		}
	}
}

// addComparisons gives each column in an expression the constants that it is compared with, or passed along with.
func (l Labels) addComparisons(expression *catalog.Expr) {
	tree.Walk(expression.Tree(), func(node *pg.Node) bool {
		operands := node.GetFuncCall().GetArgs()
		if e := node.GetAExpr(); e != nil {
			operands = []*pg.Node{e.Lexpr, e.Rexpr}
		}
		for _, operand := range operands {
			if column := tree.ColumnName(tree.Uncast(operand)); l[column] != nil {
				l.addConstants(column, node)
			}
		}
		return true
	})
}

func (l Labels) addConstants(column string, root *pg.Node) {
	tree.Walk(root, func(node *pg.Node) bool {
		if text := node.GetAConst().GetSval(); text != nil {
			l[column][text.Sval] = true
		} else if number := node.GetAConst().GetIval(); number != nil {
			l[column][strconv.Itoa(int(number.Ival))] = true
		}
		return true
	})
}
