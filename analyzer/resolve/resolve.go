// Package resolve works out what the names in a statement mean, and the types of its expressions.
//
// The result is an Info, which stands beside the parse tree as go/types.Info does. It leads from the tree's
// nodes to a simpler tree of Levels, Relations and Exprs, in which spellings that mean the same look the same.
package resolve

import (
	"fmt"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
)

// Views and CTEs can double at each level, so a query is refused once it expands past these.
const (
	maxRelations = 2_000
	maxNodes     = 500_000
)

// Schema looks names up, on the search path of whoever runs the statement.
type Schema interface {
	Table(catalog.Name) *catalog.Table
	Functions(catalog.Name) []*catalog.Function
	TypeOf(*pg.TypeName) catalog.Type
}

// Resolver resolves statements against one schema. It is safe for concurrent use.
type Resolver struct {
	Schema Schema
	// Exists reports whether a relation that Schema lacks exists all the same, with unknown columns. It may be nil.
	Exists func(catalog.Name) bool
	// Variables is set for a function's body, where a name that is no column is a variable.
	Variables bool
	// Definition is set for SQL that the catalog stores, such as a view or a CHECK.
	// Views are then not expanded, and a name that cannot be resolved is not an error.
	Definition bool
	// Brief saves time by filling in only Info's Top, Relations and Columns.
	Brief bool

	// functions maps a declared function to its traits.
	functions sync.Map
}

// MissingTableError is the error for a relation that the schema lacks.
type MissingTableError catalog.Name

func (m MissingTableError) Error() string {
	return "table " + catalog.Name(m).SQL() + " does not exist"
}

// Statement resolves a SELECT, INSERT, UPDATE, DELETE, MERGE, COPY or REFRESH MATERIALIZED VIEW.
// Any other statement gives a level that reads nothing.
func (r *Resolver) Statement(node *pg.Node) (*Info, error) {
	b := r.newBinder()
	b.Top = b.statement(&scope{}, node)
	return b.Info, b.err
}

// Alias is a table under a name, such as a trigger's NEW.
type Alias struct {
	Name  string
	Table *catalog.Table
}

// Expression resolves an expression over the columns of some tables, which become the Info's first Relations.
// It also takes a list of statements, such as the body of a function.
func (r *Resolver) Expression(node *pg.Node, tables ...Alias) (*Expr, *Info, error) {
	b, s := r.newBinder(), new(scope).nested()
	for _, alias := range tables {
		s.expose(b.table(s, alias.Table), alias.Name, nil).schema = alias.Table.Name.Schema
	}
	b.Top = s.level
	return b.expr(s, node), b.Info, b.err
}

// Policy resolves the condition of a row-level security policy for one of a statement's tables.
// The tables that the condition reads are added to the Info's Relations.
func (r *Resolver) Policy(info *Info, table *Relation, condition *pg.Node) (*Expr, error) {
	b := &binder{Resolver: r, Info: info, expanding: []*catalog.Table{table.Table}}
	s := &scope{level: table.Level}
	s.expose(table, table.Table.Name.Name, nil).schema = table.Table.Name.Schema
	return b.expr(s, condition), b.err
}

// binder resolves the names of one statement. After its first error it only unwinds.
type binder struct {
	*Resolver
	*Info
	err error
	// expanding holds the views whose definitions, or the table whose policy, the binder is in.
	expanding []*catalog.Table
	recursing *recursion
	// repeating is set while a part of the statement is resolved for a second time.
	repeating bool
	// inFunction is set in a function's body, where parameters are its arguments.
	inFunction bool
	arguments  []*Expr
}

func (r *Resolver) newBinder() *binder {
	info := &Info{Columns: map[*pg.ColumnRef]Reference{}}
	if !r.Brief {
		info.Exprs, info.Levels = map[*pg.Node]*Expr{}, map[*pg.SelectStmt]*Level{}
		info.Stars, info.Using = map[*pg.ColumnRef][]Reference{}, map[*pg.JoinExpr][][2]Reference{}
		info.keys = map[*pg.Node]*pg.Node{}
	}
	return &binder{Resolver: r, Info: info}
}

// fail reports a name that cannot be resolved.
func (b *binder) fail(format string, args ...any) {
	if b.err != nil || b.Definition {
		return
	}
	b.err = fmt.Errorf(format, args...)
	if len(b.expanding) > 0 {
		b.err = fmt.Errorf("in the definition of %s: %w", b.expanding[len(b.expanding)-1].Name.SQL(), b.err)
	}
}

func (b *binder) failAsTooLarge(limit int, what string) {
	if b.err == nil {
		b.err = fmt.Errorf("it has more than %d %s once its views and CTEs are expanded", limit, what)
	}
}

func (b *binder) spend(nodes int) {
	if b.nodes += nodes; b.nodes > maxNodes {
		b.failAsTooLarge(maxNodes, "terms")
	}
}

// inOwnText reports whether the binder is in the statement itself, whose nodes the Info describes.
func (b *binder) inOwnText() bool { return len(b.expanding) == 0 && !b.repeating }

func (b *binder) recordsDetails() bool { return !b.Brief && b.inOwnText() }

func (b *binder) statement(around *scope, node *pg.Node) *Level {
	switch n := node.GetNode().(type) {
	case *pg.Node_SelectStmt:
		return b.selectStmt(around, n.SelectStmt)
	case *pg.Node_InsertStmt:
		return b.insert(around.nested(), n.InsertStmt)
	case *pg.Node_UpdateStmt:
		return b.update(around.nested(), n.UpdateStmt)
	case *pg.Node_DeleteStmt:
		return b.delete(around.nested(), n.DeleteStmt)
	case *pg.Node_MergeStmt:
		return b.merge(around.nested(), n.MergeStmt)
	case *pg.Node_CopyStmt:
		return b.copy(around, n.CopyStmt)
	case *pg.Node_RefreshMatViewStmt:
		return b.refresh(around.nested(), n.RefreshMatViewStmt.Relation)
	}
	return newLevel(around.level)
}

// refresh resolves the query that fills a materialized view.
func (b *binder) refresh(s *scope, name *pg.RangeVar) *Level {
	wanted := catalog.Name{Schema: name.Schemaname, Name: name.Relname}
	if view := b.Schema.Table(wanted); view == nil {
		b.fail("%w", MissingTableError(wanted))
	} else {
		rows := b.view(s, view)
		s.level.From.Sides, s.level.Evaluated = []*Join{{Relation: rows}}, rows.columns
	}
	return s.level
}
