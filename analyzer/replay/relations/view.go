package relations

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
)

var checkOptions = map[pg.ViewCheckOption]string{
	pg.ViewCheckOption_LOCAL_CHECK_OPTION: "local", pg.ViewCheckOption_CASCADED_CHECK_OPTION: "cascaded",
}

func CreateView(s *session.Session, statement *pg.ViewStmt) {
	name := s.QualifyRelation(statement.View)
	view := s.Lookup().Table(name)
	if view == nil || view.Kind != catalog.View || !statement.Replace {
		s.Claim(name, false)
		view = newRelation(s, name, catalog.View)
	}
	s.Changing(view)
	view.Options = catalog.WithOptions(nil, statement.Options)
	if option, ok := checkOptions[statement.WithCheckOption]; ok {
		view.Options = catalog.WithOption(view.Options, catalog.Option{Name: "check_option", Value: option})
	}
	defineView(s, view, statement.Query, tree.Words(statement.Aliases))
}

func defineView(s *session.Session, view *catalog.Table, query *pg.Node, names []string) {
	view.ForgetUses()
	if view.Verbatim = ""; s.Statement.Lifted.Approximate {
		view.Verbatim = s.Statement.Text
	}
	b := bind.Binder{Session: s, By: view}
	view.Query = &catalog.Expr{Node: tree.Copy(query)}
	outputs, open := b.Query(view.Query.Node, names)
	view.ReadsFrom, view.ColumnsUnknown = b.Reads, open
	for i, output := range outputs {
		if i >= len(view.Columns) {
			view.AppendColumn(output)
			continue
		}
		// A replaced view keeps its columns, and what depends on them.
		view.Columns[i].Name, view.Columns[i].Type = output.Name, output.Type
		redefine(s, view.Columns[i])
	}
	nameOutputs(view)
	if readsItself(view) {
		view.Query, view.ReadsFrom, view.ColumnsUnknown = &catalog.Expr{Node: bind.EmptyQuery()}, nil, true
		session.Fail(session.InvalidDefinition, "view %q refers to itself", view.Name)
	}
}

func readsItself(t *catalog.Table) bool {
	if len(t.Users()) == 0 {
		return false
	}
	seen := map[*catalog.Table]bool{}
	var reaches func(*catalog.Table) bool
	reaches = func(from *catalog.Table) bool {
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

// nameOutputs renames a query's output columns to match the view's, unless other clauses may refer to them.
func nameOutputs(t *catalog.Table) {
	query := t.Query.Tree().GetSelectStmt()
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

func CreateTableAs(s *session.Session, statement *pg.CreateTableAsStmt) {
	if name := s.QualifyRelation(statement.Into.Rel); s.Claim(name, statement.IfNotExists) {
		CreateFromQuery(s, name, statement.Into, statement.Query, statement.Objtype == pg.ObjectType_OBJECT_MATVIEW)
	}
}

func CreateFromQuery(s *session.Session, name catalog.Name, into *pg.IntoClause, query *pg.Node, materialized bool) {
	var table *catalog.Table
	if materialized {
		table = newRelation(s, name, catalog.MaterializedView)
		defineView(s, table, query, tree.Words(into.ColNames))
	} else {
		table = createTableLikeQuery(s, name, query, tree.Words(into.ColNames))
	}
	table.Unlogged = into.Rel.Relpersistence == "u"
	table.DropOnCommit = into.OnCommit == pg.OnCommitAction_ONCOMMIT_DROP
	table.Options, table.AccessMethod = catalog.WithOptions(nil, into.Options), into.AccessMethod
	table.Tablespace = tablespace(s, into.TableSpaceName)
	setColocation(s, table)
}

func createTableLikeQuery(s *session.Session, name catalog.Name, query *pg.Node, names []string) *catalog.Table {
	// The table does not depend on what the query reads.
	nobody := &catalog.Other{}
	nobody.Dropped = true
	b := bind.Binder{Session: s, By: nobody}
	outputs, open := b.Query(tree.Copy(query), names)
	table := newRelation(s, name, catalog.PlainTable)
	table.ColumnsUnknown = open
	known := !open
	for _, output := range outputs {
		table.AppendColumn(output)
		known = known && output.Type.SQL != ""
	}
	if !known && name.Schema != catalog.TemporarySchema {
		s.Skip(fmt.Sprintf("the query that makes %q does not show the name and type of every column",
			name.String()), table)
	}
	return table
}
