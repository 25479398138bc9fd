package catalog

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

var checkOptions = map[pg.ViewCheckOption]string{
	pg.ViewCheckOption_LOCAL_CHECK_OPTION: "local", pg.ViewCheckOption_CASCADED_CHECK_OPTION: "cascaded",
}

func (r *replay) createView(statement *pg.ViewStmt) {
	name := r.placeRelation(statement.View)
	view := r.tables[name]
	if view == nil || view.Kind != View || !statement.Replace {
		r.claim(name, false)
		view = r.newRelation(name, View)
	}
	r.touch(r.changing(view))
	view.Options = withOptions(nil, statement.Options)
	if option, ok := checkOptions[statement.WithCheckOption]; ok {
		view.Options = withOption(view.Options, Option{"check_option", option})
	}
	r.defineView(view, statement.Query, tree.Words(statement.Aliases))
}

func (r *replay) defineView(view *Table, query *pg.Node, names []string) {
	view.epoch++
	if view.Verbatim = ""; r.statement.Lifted.Approximate {
		view.Verbatim = r.statement.Text
	}
	b := binder{replay: r, by: view}
	view.Query = &Expr{tree.Copy(query)}
	outputs := derivedItem("", b.query(view.Query.Node.GetSelectStmt(), nil), names)
	view.ReadsFrom, view.ColumnsUnknown = b.reads, outputs.open
	for i, output := range outputs.fields {
		if i >= len(view.Columns) {
			view.appendColumn(&Column{Name: output.name, Type: output.typ, inheritance: inheritance{local: true}})
			continue
		}
		// A replaced view keeps its columns, and what depends on them.
		view.Columns[i].Name, view.Columns[i].Type = output.name, output.typ
		r.redefine(view.Columns[i])
	}
	view.nameOutputs()
	if view.readsItself() {
		view.Query, view.ReadsFrom, view.ColumnsUnknown = &Expr{emptyQuery()}, nil, true
		fail(invalidDefinition, "view %q refers to itself", view.Name.String())
	}
}

func emptyQuery() *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE}}}
}

func (t *Table) readsItself() bool {
	if len(t.uses) == 0 {
		return false
	}
	seen := map[*Table]bool{}
	var reaches func(*Table) bool
	reaches = func(from *Table) bool {
		for _, read := range from.ReadsFrom {
			if read == t {
				return true
			}
			if !seen[read] {
				if seen[read] = true; reaches(read) {
					return true
				}
			}
		}
		return false
	}
	return reaches(t)
}

// nameOutputs makes a view's query give its columns their names, where nothing in the query depends on them.
func (t *Table) nameOutputs() {
	query := t.Query.node().GetSelectStmt()
	if query == nil || t.ColumnsUnknown || len(query.TargetList) != len(t.Columns) ||
		len(query.SortClause)+len(query.GroupClause)+len(query.DistinctClause) > 0 {
		return
	}
	for i, node := range query.TargetList {
		if target := node.GetResTarget(); tree.TargetName(target) != t.Columns[i].Name {
			target.Name = t.Columns[i].Name
		}
	}
}

// NamesItsColumns reports whether a view's query gives its columns the names that they have.
func (t *Table) NamesItsColumns() bool {
	query := t.Query.node().GetSelectStmt()
	for query.GetLarg() != nil {
		query = query.Larg
	}
	targets := query.GetTargetList()
	if t.ColumnsUnknown || len(targets) != len(t.Columns) {
		return t.ColumnsUnknown
	}
	for i, node := range targets {
		if tree.TargetName(node.GetResTarget()) != t.Columns[i].Name {
			return false
		}
	}
	return true
}

func (r *replay) createTableAs(statement *pg.CreateTableAsStmt) {
	if name := r.placeRelation(statement.Into.Rel); r.claim(name, statement.IfNotExists) {
		r.createFromQuery(name, statement.Into, statement.Query, statement.Objtype == pg.ObjectType_OBJECT_MATVIEW)
	}
}

func (r *replay) runSelect(node *pg.Node) {
	leftmost := node.GetSelectStmt()
	for leftmost.Larg != nil {
		leftmost = leftmost.Larg
	}
	if into := leftmost.IntoClause; into == nil {
		r.runCalls(node)
	} else if name := r.placeRelation(into.Rel); r.claim(name, false) {
		r.createFromQuery(name, into, node, false)
	}
}

func (r *replay) createFromQuery(name Name, into *pg.IntoClause, query *pg.Node, materialized bool) {
	var table *Table
	if materialized {
		table = r.newRelation(name, MaterializedView)
		r.defineView(table, query, tree.Words(into.ColNames))
	} else {
		table = r.createTableLikeQuery(name, query, tree.Words(into.ColNames))
	}
	table.Unlogged = into.Rel.Relpersistence == "u"
	table.dropOnCommit = into.OnCommit == pg.OnCommitAction_ONCOMMIT_DROP
	table.Options, table.Tablespace, table.AccessMethod = withOptions(nil, into.Options), into.TableSpaceName, into.AccessMethod
	r.placeTable(table)
}

func (r *replay) createTableLikeQuery(name Name, query *pg.Node, names []string) *Table {
	// The table does not depend on what the query reads.
	b := binder{replay: r, by: &Other{linked: linked{dropped: true}}}
	outputs := derivedItem("", b.query(tree.Copy(query).GetSelectStmt(), nil), names)
	table := r.newRelation(name, PlainTable)
	table.ColumnsUnknown = outputs.open
	known := !outputs.open
	for _, output := range outputs.fields {
		table.appendColumn(&Column{Name: output.name, Type: output.typ, inheritance: inheritance{local: true}})
		known = known && output.typ.SQL != ""
	}
	if !known && name.Schema != temporarySchema {
		r.skip(fmt.Sprintf("the query that makes %q does not show the name and type of every column", name.String()), table)
	}
	return table
}
