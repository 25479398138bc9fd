package latest

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
)

// throughViews finds reads in the definition of a view that the query names. Their rewrite has
// that definition in the view's place, so the view's readers must be able to read its tables.
func (s *statement) throughViews(schema *catalog.Catalog) []Read {
	for _, r := range s.Relations {
		if r.Node == nil || r.Expands == nil || len(r.Name.Alias.GetColnames()) > 0 || !canInline(r.Expands) {
			continue
		}
		if analysed, _ := access.Analyze(schema, []*workload.Query{s.inline(r.Node, r.Expands)}); len(analysed) == 1 {
			if reads := newStatement(analysed[0]).find(); len(reads) > 0 {
				return reads
			}
		}
	}
	return nil
}

func canInline(view *catalog.Table) bool {
	// The rewrite reads the tables with the caller's rights, where the view used its owner's.
	showsAll := func(table *catalog.Table) bool {
		hasRights := func(grant catalog.Grant) bool { return table.ReadableBy(grant.Role) }
		return !table.RowSecurity && lists.All(view.Grants, hasRights)
	}
	mayFindLatest := func(node *pg.Node) bool {
		descends := node.GetSortBy().GetSortbyDir() == pg.SortByDir_SORTBY_DESC
		return descends || maxArgument(node) != nil || node.GetSubLink() != nil
	}
	return view.Verbatim == "" && len(view.Options) == 0 && lists.All(view.ReadsFrom, showsAll) &&
		tree.Contains(view.Query.Node, mayFindLatest)
}

// inline returns a copy of the query with a view's definition in place of one FROM item.
func (s *statement) inline(item *pg.Node, view *catalog.Table) *workload.Query {
	sql := "(" + view.Query.SQL() + ") AS " + quote.Ident(tree.ItemName(item))
	if !view.NamesItsColumns() {
		sql += " (" + quote.Idents(lists.Map(view.Columns, func(c *catalog.Column) string { return c.Name })) + ")"
	}
	e, inlined := edit.New(s.query.Statement), *s.query.Query
	e.Replace(item, sql)
	if inlined.SQL, inlined.Err = e.SQL(); inlined.Err == nil {
		inlined.Node, inlined.Err = tree.Parse(inlined.SQL)
	}
	return &inlined
}
