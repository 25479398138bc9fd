package access

import (
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

type expr = resolve.Expr

// relation is a FROM item, with what the planner has worked out about it.
type relation struct {
	*resolve.Relation
	planner *planner
	// access is set for a table.
	access *Access
	// policy is what row-level security adds to a table's filter.
	policy *expr

	pulledUp bool
	// lateral is set for a subquery that refers to other relations.
	lateral bool
	join    JoinKind
	domain  *joinDomain
	// needs are the relations that must be read before this one.
	needs   []*relation
	filters []clause
	usage   []usage
}

func (p *planner) relation(resolved *resolve.Relation) *relation {
	r := p.relations[resolved]
	if r == nil {
		r = &relation{Relation: resolved, planner: p}
		if r.Table != nil {
			r.access = &Access{
				Table: r.Table, View: r.View, Locks: r.Locks, Action: r.Action,
				Writes: r.Writes, Conflict: r.Conflict, Rows: r.Rows, Returning: r.Returning, Copies: r.Copies,
			}
		}
		p.relations[resolved] = r
	}
	return r
}

// relationsOf returns the relations whose rows an expression depends on.
func (p *planner) relationsOf(e *expr) []*relation { return lists.Map(e.Relations(), p.relation) }

// accesses returns those of the tables whose rows make up the relations'.
func (p *planner) accesses(relations []*resolve.Relation) []*Access {
	var accesses []*Access
	for _, r := range relations {
		for _, table := range r.Tables() {
			accesses = lists.With(accesses, p.relation(table).access)
		}
	}
	return accesses
}

// columnOf returns the table column that an expression is. The access is nil for any other expression.
func (p *planner) columnOf(e *expr) tableColumn {
	table, name := e.BaseColumn()
	if table == nil {
		return tableColumn{}
	}
	return tableColumn{p.relation(table).access, name}
}

func (r *relation) isIn(e *expr) bool { return e.Mentions(r.Relation) }
