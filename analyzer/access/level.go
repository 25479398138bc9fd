package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
)

// level is one bound SELECT, or the rows that an INSERT, UPDATE, DELETE or MERGE works on.
type level struct {
	parent *level
	// from is an inner join of the FROM items, with WHERE as its condition.
	from      *join
	relations []*relation
	outputs   []field
	// open is the relation with unknown columns that a * in the outputs stands for.
	open *relation

	group []*expr
	// groupingSets is set for ROLLUP and its kin, under which a key may be null in the result.
	groupingSets  bool
	having        *expr
	distinct      []*expr
	aggregates    []*expr
	windows       []window
	order         []sortItem
	limit, offset *expr
	returnsSets   bool
	locks         bool
	writes        bool
	// evaluated holds what is computed besides the above, such as the values that SET assigns.
	evaluated []*expr
	// sideEffects are levels that run whenever this one does: data-modifying CTEs, and the
	// further things that an upsert or MERGE can do.
	sideEffects []*level
	// outerColumns are the columns of enclosing levels that it refers to.
	outerColumns []*expr

	block       *Block
	sources     []*Access
	outputsUsed bool
}

// field is an expression under a column name.
type field struct {
	name string
	*expr
}

type sortItem struct {
	*expr
	descending, nullsFirst bool
}

type window struct {
	partition []*expr
	order     []sortItem
}

func newLevel(parent *level) *level {
	return &level{parent: parent, from: &join{}}
}

func (l *level) groups() bool {
	return len(l.aggregates) > 0 || len(l.group) > 0 || l.groupingSets || l.having != nil
}

func (l *level) readsAllRows() bool {
	return l.groups() || len(l.distinct) > 0 || len(l.windows) > 0
}

// plain reports whether the planner can merge the level into the one around it.
func (l *level) plain() bool {
	return !l.readsAllRows() && len(l.order) == 0 && l.limit == nil && l.offset == nil &&
		!l.returnsSets && !l.locks && !l.writes && !l.volatile()
}

func (l *level) volatile() bool {
	return slices.ContainsFunc(l.outputs, func(output field) bool {
		return output.has(func(part *expr) bool { return part.traits&volatile != 0 })
	})
}

// accesses returns those whose rows make up the level's.
func (l *level) accesses() []*Access {
	if l.sources == nil {
		l.sources = []*Access{}
		for _, r := range l.relations {
			l.sources = appendNew(l.sources, r.accesses()...)
		}
	}
	return l.sources
}

type joinType uint8

const (
	innerJoin joinType = iota
	// leftJoin keeps the rows of its first side; a right join is stored swapped.
	leftJoin
	fullJoin
)

// join is a node of a FROM clause. A leaf has a relation; one that is pulled up has sides too.
type join struct {
	kind     joinType
	sides    []*join
	on       *expr
	relation *relation
}

// relation is one item of a FROM clause.
type relation struct {
	level   *level
	columns []*expr
	// open is set when it may have more columns than those known.
	open bool
	// access is set for a table.
	access *Access
	// policy is what row-level security adds to a table's filter.
	policy *expr
	// arms holds a subquery, view or CTE, or each arm of a set operation.
	arms      []*level
	operation setOperation
	cte       *cte
	// arguments are those of a function, or the values of a VALUES list.
	arguments []*expr

	pulledUp bool
	// lateral is set for a subquery that refers to other relations.
	lateral bool
	join    JoinKind
	domain  *domain
	// needs are the relations that must be read before this one.
	needs   []*relation
	filters []clause
	usage   []usage
}

type setOperation uint8

const (
	noOperation setOperation = iota
	unionAll
	// unionOrIntersect removes or matches duplicates, but a filter holds for each arm.
	unionOrIntersect
	except
)

// cte is a WITH query. It is bound once, however many times it is named.
type cte struct {
	name              string
	definition        *pg.CommonTableExpr
	scope             *scope
	started, finished bool
	level             *level
	references        int
	// fenced is set when it is computed on its own, so that nothing outside can filter it.
	fenced bool
}

func (r *relation) fenced() bool { return r.cte != nil && r.cte.fenced }

func (r *relation) addColumn(name string, typ *catalog.Type, size int) *expr {
	column := &expr{form: columnForm, name: name, typ: typ, index: len(r.columns), relation: r, size: size}
	r.columns = append(r.columns, column)
	return column
}

// assume returns a column of an open relation, taking the query's word that it exists.
func (r *relation) assume(name string) *expr {
	for _, column := range r.columns {
		if column.name == name && column.relation == r {
			return column
		}
	}
	for _, arm := range r.arms {
		if arm.open != nil && len(arm.outputs) == len(r.columns) {
			arm.outputs = append(arm.outputs, field{name, arm.open.assume(name)})
		}
	}
	return r.addColumn(name, unknownType, 1)
}

func (r *relation) accesses() []*Access {
	if r.access != nil {
		return []*Access{r.access}
	}
	var all []*Access
	for _, arm := range r.arms {
		all = append(all, arm.accesses()...)
	}
	return all
}

// origin follows a column down through subqueries, and returns what the innermost one computes.
func origin(e *expr) *expr {
	for {
		e = withoutRelabel(e)
		if e.form != columnForm || len(e.relation.arms) != 1 || e.index >= len(e.relation.arms[0].outputs) {
			return e
		}
		e = e.relation.arms[0].outputs[e.index].expr
	}
}

// baseColumn returns the table column that e is, if it is one.
func baseColumn(e *expr) (*Access, string) {
	if e = origin(e); e.form == columnForm && e.relation.access != nil && e.index != systemColumn {
		return e.relation.access, e.name
	}
	return nil, ""
}

// declaration returns the catalog's entry for a table's column, or nil.
func (e *expr) declaration() *catalog.Column {
	if access := e.relation.access; access != nil && e.index >= 0 && e.index < len(access.Table.Columns) {
		return access.Table.Columns[e.index]
	}
	return nil
}
