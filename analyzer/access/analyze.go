package access

import (
	"cmp"
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/parallel"
)

// Analyze resolves each query against the catalog. It returns those that it understood,
// in their order, and the reason for each of the others. A table that only an open-ended
// IMPORT FOREIGN SCHEMA can have made is added to the catalog.
func Analyze(schema *catalog.Catalog, queries []*workload.Query) ([]*Query, []sqltext.Skipped) {
	common := &shared{catalog: schema, scratch: map[string]bool{}}
	for _, query := range queries {
		if table := createdTable(query.Node); table != nil {
			common.scratch[table.Relname] = true
		}
	}
	results := make([]*Query, len(queries))
	errs := make([]error, len(queries))
	parallel.For(len(queries), func(i int) { results[i], errs[i] = common.analyze(queries[i]) })

	understood := results[:0]
	var skipped []sqltext.Skipped
	for i, result := range results {
		// Importing a table changes the catalog, so it waits until the workers are done.
		var missing missingTable
		for errors.As(errs[i], &missing) && cmp.Or(schema.Table(catalog.Name(missing)), schema.Imported(catalog.Name(missing))) != nil {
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

// AnalyzeInFunction resolves a statement of a function's body.
func AnalyzeInFunction(schema *catalog.Catalog, statement sqltext.Statement) (*Query, error) {
	return (&shared{catalog: schema, variables: true}).analyze(&workload.Query{Statement: statement})
}

func (s *shared) analyze(query *workload.Query) (*Query, error) {
	if query.Err != nil {
		return nil, query.Err
	}
	b := newBinder(s)
	defer b.release()
	top := b.statement(&scope{}, query.Node)
	if b.bindPolicies(); b.err != nil {
		return nil, b.err
	}
	var p planner
	p.planWhole(top, nil)
	p.finish()

	q := &Query{Query: query, tables: b.rangeVars, columns: make(map[*pg.ColumnRef]tableColumn, len(b.columnRefs))}
	q.notableCalls = b.notableCalls
	for _, r := range b.relations {
		// A table has no block when only an unused CTE or output names it.
		if r.access != nil && r.access.Block != nil {
			r.describeReads()
			r.describeShipping(s.catalog)
			q.Accesses = append(q.Accesses, r.access)
		}
	}
	for _, use := range b.columnRefs {
		if access, name := baseColumn(use.expr); access != nil && access.Block != nil {
			q.columns[use.ref] = tableColumn{access, name}
		}
	}
	q.dropUnsoundEdits()
	return q, nil
}

type tableColumn struct {
	access *Access
	name   string
}

// AccessOf returns the access for a table in the query's own text. It is nil for a view,
// a CTE, a system catalog, and a table that is named but never read.
func (q *Query) AccessOf(name *pg.RangeVar) *Access {
	for _, table := range slices.Backward(q.tables) {
		if table.name == name && table.access.Block != nil {
			return table.access
		}
	}
	return nil
}

// ColumnOf returns the table column that a reference in the query's own text stands for,
// through aliases, subqueries, CTEs and views. The access is nil for a computed value.
func (q *Query) ColumnOf(ref *pg.ColumnRef) (*Access, string) {
	column := q.columns[ref]
	return column.access, column.name
}

// IsAggregate reports whether a call in the query is to an aggregate, with no window.
func (q *Query) IsAggregate(call *pg.FuncCall) bool { return slices.Contains(q.aggregates, call) }

// IsUnknown reports whether a call in the query is to a function that may be an aggregate, for all that is known.
func (q *Query) IsUnknown(call *pg.FuncCall) bool { return slices.Contains(q.unlistedCalls, call) }

// ReturnsSet reports whether a call in the query is known to return a set.
func (q *Query) ReturnsSet(call *pg.FuncCall) bool { return slices.Contains(q.setCalls, call) }
