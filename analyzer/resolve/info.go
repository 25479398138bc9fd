package resolve

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
)

// Info is what a statement's names mean. Its maps cover the statement's own text, not the views that it reads.
type Info struct {
	// Top is the statement itself. Its Outputs are the columns of the result.
	Top *Level
	// Relations holds every FROM item and write target, those inside views too. The statement depends on their tables.
	Relations []*Relation
	// Columns holds the references to a column or a whole row that could be resolved.
	Columns map[*pg.ColumnRef]Reference
	// Stars holds the columns that each * in a select list stands for, where all of them are known.
	Stars map[*pg.ColumnRef][]Reference
	// Using holds the left and the right column of each pair that USING or NATURAL joins on.
	Using map[*pg.JoinExpr][][2]Reference
	// Exprs holds each expression, with its type.
	Exprs  map[*pg.Node]*Expr
	Levels map[*pg.SelectStmt]*Level
	// Undefined is the first name that is sure not to be a column, in a definition.
	Undefined string

	keys  map[*pg.Node]*pg.Node
	nodes int
}

// Reference is a column as one place in the statement sees it.
type Reference struct {
	Field
	// Qualifier is the name of the column's FROM item. It is empty where no name reaches that item.
	Qualifier string
	// Alone is set where nothing else is in view, so that the bare name will always mean this column.
	Alone bool
	// Renamed is set where an alias or a join stands between the column's own name and the reference.
	Renamed bool
	// Guessed is set where the name is ambiguous, or may belong to a relation whose columns are not known.
	Guessed bool
	// IsOutput is set for a key of ORDER BY, GROUP BY or DISTINCT ON that names an output column.
	IsOutput bool
	// WholeRow is set for a reference to a whole row of this relation.
	WholeRow *Relation
}

// IsFrom reports whether the reference is to a column of the FROM item.
func (r Reference) IsFrom(item *pg.Node) bool {
	return r.Expr != nil && r.Relation != nil && r.Relation.Node == item
}

// Item returns the relation of a FROM item, or nil.
func (info *Info) Item(node *pg.Node) *Relation {
	for _, r := range slices.Backward(info.Relations) {
		if r.Node == node && node != nil {
			return r
		}
	}
	return nil
}

// Readers returns the FROM items that read a subquery or the query of a CTE.
func (info *Info) Readers(query *pg.SelectStmt) []*Relation {
	return slices.DeleteFunc(slices.Clone(info.Relations), func(r *Relation) bool {
		return r.Node == nil || r.Query != query
	})
}

// Key returns the expression that a key of ORDER BY, GROUP BY or DISTINCT ON means. That is the key itself,
// unless it gives the name or the position of an item in the select list.
func (info *Info) Key(node *pg.Node) *pg.Node { return cmp.Or(info.keys[node], node) }

// Source returns the FROM item whose column a node refers to, or nil.
func (info *Info) Source(node *pg.Node) *Relation {
	if ref, ok := info.Columns[node.GetColumnRef()]; ok {
		return ref.Relation
	}
	return nil
}

// Behind returns the expression that computes the column of a subquery or CTE that a node refers to, or nil.
func (info *Info) Behind(node *pg.Node) *pg.Node {
	if source := info.Source(node); source != nil && source.Query != nil {
		return source.Output(info.Columns[node.GetColumnRef()].Index).Node
	}
	return nil
}

// Is reports whether a node is an expression of the given form.
func (info *Info) Is(node *pg.Node, form Form) bool {
	return node.GetColumnRef() == nil && info.Exprs[node] != nil && info.Exprs[node].Form == form
}

// Calls reports whether a node calls a function with any of the traits, other than as an aggregate or over a window.
func (info *Info) Calls(node *pg.Node, traits catalog.Traits) bool {
	return info.Is(node, Call) && info.Exprs[node].Traits&traits != 0
}
