package resolve

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// recursion is the CTE of a WITH RECURSIVE that is being resolved.
type recursion struct {
	cte   *CTE
	query *pg.SelectStmt
}

func (b *binder) withClause(s *scope, with *pg.WithClause) {
	definitions := lists.Map(with.GetCtes(), (*pg.Node).GetCommonTableExpr)
	ctes := lists.Map(definitions, func(definition *pg.CommonTableExpr) *CTE {
		return &CTE{Name: definition.Ctename, Definition: definition}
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
		if c.Level.Writes {
			s.level.SideEffects = append(s.level.SideEffects, c.Level)
		}
	}
}

func (b *binder) bindCTE(c *CTE) {
	outer := b.recursing
	c.started, b.recursing = true, &recursion{c, c.Definition.Ctequery.GetSelectStmt()}
	c.Level = b.statement(c.scope, c.Definition.Ctequery)
	b.recursing = outer
	c.materialized = c.references > 0 || c.Definition.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways ||
		c.Level.Writes || c.Level.Locks || c.Level.volatile()
	c.finished = true
}

func (b *binder) cteReference(s *scope, c *CTE) *Relation {
	if !c.started {
		b.bindCTE(c)
	}
	if c.Level == nil {
		b.fail("CTE %s refers to itself before its first UNION", quote.Ident(c.Name))
		return b.openRelation(s)
	}
	inlined := c.Definition.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever && !b.Definition
	if inlined && c.finished && !c.materialized && c.references > 0 {
		c = &CTE{Name: c.Name, Definition: c.Definition, scope: c.scope}
		b.bindCTE(c)
	} else if c.references == 1 && c.finished {
		c.materialized = true
	}
	c.references++

	r := b.derived(s, c.Level)
	r.CTE, r.Query = c, c.Definition.Ctequery.GetSelectStmt()
	for i, name := range tree.Words(c.Definition.Aliascolnames) {
		if i < len(r.columns) {
			r.columns[i].Name = name
		} else {
			r.addColumn(name, catalog.UnknownType, 1)
		}
	}
	search, cycle := c.Definition.SearchClause, c.Definition.CycleClause
	added := []string{search.GetSearchSeqColumn(), cycle.GetCycleMarkColumn(), cycle.GetCyclePathColumn()}
	for _, name := range slices.DeleteFunc(added, func(name string) bool { return name == "" }) {
		r.addColumn(name, catalog.UnknownType, 1)
	}
	return r
}
