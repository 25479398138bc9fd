package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/analyzer/workload"
)

// throughViews finds reads in the definition of a view that the query names. Their rewrite has
// that definition in the view's place, so the view's readers must be able to read its tables.
func (s *statement) throughViews(schema *catalog.Catalog) []Read {
	for _, sel := range s.selects {
		for _, item := range fromItems(sel) {
			name := item.GetRangeVar()
			if name == nil || name.Schemaname == "" && len(s.ctes[name.Relname]) > 0 || len(name.GetAlias().GetColnames()) > 0 {
				continue
			}
			view := schema.Table(catalog.Name{Schema: name.Schemaname, Name: name.Relname})
			if view == nil || !canInline(view) {
				continue
			}
			inlined := *s.query.Query
			inlined.Node = s.inline(item, view)
			if analysed, _ := access.Analyze(schema, []*workload.Query{&inlined}); len(analysed) == 1 {
				if reads := newStatement(analysed[0]).find(); len(reads) > 0 {
					return reads
				}
			}
		}
	}
	return nil
}

func canInline(view *catalog.Table) bool {
	if view.Kind != catalog.View || view.Query == nil || len(view.Options) > 0 {
		return false
	}
	mayRead := func(table *catalog.Table, role string) bool {
		return table.Owner == role || slices.ContainsFunc(table.Grants, func(grant catalog.Grant) bool {
			return grant.Privilege == "select" && len(grant.Columns) == 0 && (grant.Role == role || grant.Role == "public")
		})
	}
	hidesTables := slices.ContainsFunc(view.Grants, func(grant catalog.Grant) bool {
		return slices.ContainsFunc(view.ReadsFrom, func(table *catalog.Table) bool { return !mayRead(table, grant.Role) })
	})
	return !hidesTables && !slices.ContainsFunc(view.ReadsFrom, func(table *catalog.Table) bool { return table.RowSecurity }) &&
		tree.Contains(

			view.Query.Node, func(node *pg.Node) bool {
				return maxArgument(node) != nil || node.GetSortBy().GetSortbyDir() == pg.SortByDir_SORTBY_DESC || node.GetSubLink() != nil
			})

}

// inline returns a copy of the query with a view's definition in place of one FROM item.
func (s *statement) inline(item *pg.Node, view *catalog.Table) *pg.Node {
	e := newEditor(s.query.Node)
	alias := &pg.Alias{Aliasname: itemName(item)}
	for _, column := range view.Columns {
		alias.Colnames = append(alias.Colnames, pg.MakeStrNode(column.Name))
	}
	if slices.EqualFunc(view.Columns, view.Query.Node.GetSelectStmt().GetTargetList(), func(column *catalog.Column, target *pg.Node) bool {
		return column.Name == targetName(target)
	}) {
		alias.Colnames = nil
	}
	e.replace(item, &pg.Node{Node: &pg.Node_RangeSubselect{RangeSubselect: &pg.RangeSubselect{Subquery: view.Query.Node, Alias: alias}}})
	return e.root
}
