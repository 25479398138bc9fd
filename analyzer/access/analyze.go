package access

import (
	"cmp"
	"errors"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/parallel"
)

// Analyze resolves each query against the catalog. It returns those that it understood, in their order, and the reason
// for each of the others. If a query names a table that an IMPORT FOREIGN SCHEMA without a list of tables may have
// created, that table is added to the catalog.
func Analyze(schema *catalog.Catalog, queries []*workload.Query) ([]*Query, []sqltext.Skipped) {
	common := newAnalyzer(schema)
	for _, query := range queries {
		if table := createdTable(query.Node); table != nil {
			common.scratch[table.Relname] = true
		}
		if query.Inside != nil {
			common.own(query.Inside.Tables)
		}
	}
	results := make([]*Query, len(queries))
	errs := make([]error, len(queries))
	parallel.For(len(queries), func(i int) { results[i], errs[i] = common.analyze(queries[i]) })

	understood := results[:0]
	var skipped []sqltext.Skipped
	for i, result := range results {
		// Importing a table changes the catalog, so it waits until the workers are done.
		var missing resolve.MissingTableError
		for errors.As(errs[i], &missing) {
			if name := catalog.Name(missing); cmp.Or(schema.Table(name), schema.Imported(name)) == nil {
				break
			}
			if result, errs[i] = common.analyze(queries[i]); errors.Is(errs[i], missing) {
				break
			}
		}
		if errs[i] != nil {
			skipped = append(skipped, sqltext.Skipped{Position: queries[i].Position, Reason: errs[i].Error()})
		} else {
			understood = append(understood, result)
		}
	}
	return understood, skipped
}

// AnalyzeInFunction resolves a statement of a function's body. The function may have tables of its own.
func AnalyzeInFunction(schema *catalog.Catalog, statement sqltext.Statement, tables ...string) (*Query, error) {
	a := newAnalyzer(schema)
	a.own(tables)
	a.resolver.Variables = true
	return a.analyze(&workload.Query{Statement: statement})
}

// analyzer is what the queries of one workload share.
type analyzer struct {
	application
	resolver *resolve.Resolver
}

func newAnalyzer(schema *catalog.Catalog) analyzer {
	a := application{schema, map[string]bool{}}
	return analyzer{a, &resolve.Resolver{Schema: a, Exists: a.exists, Brief: true}}
}

func (a analyzer) analyze(query *workload.Query) (*Query, error) {
	if query.Err != nil {
		return nil, query.Err
	}
	node, err := a.queryIn(query.Node)
	if err != nil {
		return nil, err
	}
	info, err := a.resolver.Statement(node)
	if err != nil {
		return nil, err
	}
	p := newPlanner()
	p.addPolicies(a.resolver, info)
	p.planWhole(info.Top, nil)
	p.finish()

	q := &Query{Query: query, application: a.application}
	q.tables, q.columns = map[*pg.RangeVar]*Access{}, map[*pg.ColumnRef]tableColumn{}
	for _, resolved := range info.Relations {
		// A table has no block when only an unused CTE or output names it.
		if r := p.relation(resolved); r.access != nil && r.access.Block != nil {
			r.describeReads()
			r.describeShipping(a.Catalog)
			q.Accesses, q.tables[r.Name] = append(q.Accesses, r.access), r.access
		}
	}
	delete(q.tables, nil)
	for node, ref := range info.Columns {
		if column := p.columnOf(ref.Expr); column.access != nil && column.access.Block != nil {
			q.columns[node] = column
		}
	}
	q.dropUnsoundReplacements()
	return q, nil
}

// Resolve returns all that is known of the query's names and types. Each call works it out anew: the planner changes
// its own copy, and keeping another for every query would cost much memory.
func (q *Query) Resolve() *resolve.Info {
	node, _ := q.application.queryIn(q.Node)
	info, _ := (&resolve.Resolver{Schema: q.application, Exists: q.application.exists, Variables: true}).Statement(node)
	return info
}

// ReturnsRows is true for a SELECT whose rows go to the application, and not into a table, a view or a COPY.
func (q *Query) ReturnsRows() bool {
	return q.Node.GetSelectStmt() != nil && createdTable(q.Node) == nil
}

// Refreshes is true for REFRESH MATERIALIZED VIEW.
func (q *Query) Refreshes() bool { return q.Node.GetRefreshMatViewStmt() != nil }

type tableColumn struct {
	access *Access
	name   string
}

// AccessOf returns the access for a table in the query's own text. It is nil for a view,
// a CTE, a system catalog, and a table that is named but never read.
func (q *Query) AccessOf(name *pg.RangeVar) *Access { return q.tables[name] }

// ColumnOf returns the table column that a reference in the query's own text stands for,
// through aliases, subqueries, CTEs and views. The access is nil for a computed value.
func (q *Query) ColumnOf(ref *pg.ColumnRef) (*Access, string) {
	column := q.columns[ref]
	return column.access, column.name
}
