package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// recursion is the CTE of a WITH RECURSIVE that is being bound.
type recursion struct {
	cte   *cte
	query *pg.SelectStmt
}

func (b *binder) withClause(s *scope, with *pg.WithClause) {
	definitions := tree.Map(with.GetCtes(), (*pg.Node).GetCommonTableExpr)
	ctes := tree.Map(definitions, func(definition *pg.CommonTableExpr) *cte {
		return &cte{name: definition.Ctename, definition: definition}
	})
	for i, c := range ctes {
		// Under RECURSIVE each sees them all; otherwise only those before it.
		c.scope = s.seeing(nil)
		c.scope.ctes = ctes[:i]
		if with.Recursive {
			c.scope.ctes = ctes
		}
	}
	s.ctes = ctes
	for _, c := range ctes {
		if !c.started {
			b.bindCTE(c)
		}
		if c.level.writes {
			s.level.sideEffects = append(s.level.sideEffects, c.level)
		}
	}
}

func (b *binder) bindCTE(c *cte) {
	outer := b.recursing
	c.started, b.recursing = true, &recursion{c, c.definition.Ctequery.GetSelectStmt()}
	c.level = b.statement(c.scope, c.definition.Ctequery)
	b.recursing = outer
	c.fenced = c.references > 0 || c.definition.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways ||
		c.level.writes || c.level.locks || c.level.volatile()
	c.finished = true
}

func (b *binder) cteReference(s *scope, c *cte) *relation {
	if !c.started {
		b.bindCTE(c)
	}
	if c.level == nil {
		b.fail("CTE %s refers to itself before its first UNION", quote.Ident(c.name))
		return b.newRelation(s)
	}
	if c.finished && !c.fenced && c.references > 0 && c.definition.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever {
		c = &cte{name: c.name, definition: c.definition, scope: c.scope}
		b.bindCTE(c)
	} else if c.references == 1 && c.finished {
		c.fenced = true
	}
	c.references++

	r := b.derived(s, c.level)
	r.cte = c
	for i, name := range tree.Words(c.definition.Aliascolnames) {
		if i < len(r.columns) {
			r.columns[i].name = name
		} else {
			r.addColumn(name, unknownType, 1)
		}
	}
	search, cycle := c.definition.SearchClause, c.definition.CycleClause
	added := []string{search.GetSearchSeqColumn(), cycle.GetCycleMarkColumn(), cycle.GetCyclePathColumn()}
	for _, name := range slices.DeleteFunc(added, func(name string) bool { return name == "" }) {
		r.addColumn(name, unknownType, 1)
	}
	return r
}
