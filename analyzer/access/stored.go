package access

import (
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
)

// Filters remembers what Conditions returns, which callers must then leave unchanged.
// It is safe for concurrent use.
type Filters struct {
	known sync.Map
}

type storedFilter struct {
	table *catalog.Table
	node  *pg.Node
}

// Of is Conditions, worked out once for each filter. A nil Filters remembers nothing.
func (f *Filters) Of(table *catalog.Table, filter *catalog.Expr) []Condition {
	if f == nil || filter == nil {
		return Conditions(table, filter)
	}
	key := storedFilter{table, filter.Node}
	conditions, known := f.known.Load(key)
	if !known {
		conditions, _ = f.known.LoadOrStore(key, Conditions(table, filter))
	}
	return conditions.([]Condition)
}

// Conditions reads an index's predicate or a CHECK as conditions on its table.
func Conditions(table *catalog.Table, filter *catalog.Expr) []Condition {
	if filter == nil {
		return nil
	}
	r, e := resolveStored(table, filter.Node)
	clauses := conjuncts(e)
	for _, c := range clauses {
		if !r.isIn(c.expr) {
			// This part is not understood, or lets no row through. So the filter must not pass for one that is always
			// true.
			return append(r.conditions(clauses), Condition{Test: Other})
		}
	}
	return r.conditions(clauses)
}

// KeyOperand reads a key of an index or of a partitioned table as an operand.
func KeyOperand(table *catalog.Table, key catalog.IndexKey) Operand {
	operand := Operand{Column: key.Column, Columns: []string{key.Column}, Indexable: true}
	if key.Expr != nil {
		operand = expressionOperand(table, key.Expr)
	} else if column := table.Column(key.Column); column != nil {
		operand.typ = &column.Type
	}
	if key.Collation != "" {
		operand.Collation = key.Collation
	}
	return operand
}

func expressionOperand(table *catalog.Table, expression *catalog.Expr) Operand {
	r, e := resolveStored(table, expression.Node)
	if operand, ok := r.operand(e); ok {
		return operand
	}
	return Operand{Expression: expression.SQL(), Columns: r.columnNames(e)}
}

var withoutCatalog = &resolve.Resolver{Schema: application{Catalog: catalog.New()}, Brief: true}

// resolveStored resolves an expression that the catalog holds for a table.
func resolveStored(table *catalog.Table, node *pg.Node) (*relation, *expr) {
	e, info, _ := withoutCatalog.Expression(node, resolve.Alias{Name: table.Name.Name, Table: table})
	return newPlanner().relation(info.Relations[0]), e
}
