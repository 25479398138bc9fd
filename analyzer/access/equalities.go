package access

import (
	"slices"

	"schemagen/analyzer/resolve"
)

// A larger set of equal columns gets no implied join clauses. Their number grows with the square of its size.
const maxPairedMembers = 32

// equalities groups the columns and fixed values that clauses make equal.
type equalities struct {
	classes []*class
	classOf map[columnKey]*class
	stated  map[[2]columnKey]bool
}

type class struct {
	columns []*expr
	// values are fixed, each with the column that a clause compares it to.
	values [][2]*expr
}

type columnKey struct {
	relation *resolve.Relation
	index    int
}

func keyOf(column *expr) columnKey { return columnKey{column.Relation, column.Index} }

// findEqualities reads the plain equalities among clauses.
func findEqualities(clauses []clause) *equalities {
	found := &equalities{classOf: map[columnKey]*class{}, stated: map[[2]columnKey]bool{}}
	for _, c := range clauses {
		if c.optional || !c.Is(resolve.Operator, "=") || len(c.Args) != 2 {
			continue
		}
		left, right := c.Args[0].Bare(), c.Args[1].Bare()
		if left.Form != resolve.Column {
			left, right = right, left
		}
		if left.Form != resolve.Column || left.Index == resolve.SystemColumn || left.Type.ConvertedBy(right.Type) {
			continue
		}
		switch {
		case right.Form == resolve.Column && !right.Type.ConvertedBy(left.Type):
			found.merge(found.class(left), found.class(right))
			found.stated[[2]columnKey{keyOf(left), keyOf(right)}] = true
		case right.Fixed():
			group := found.class(left)
			group.values = append(group.values, [2]*expr{left, right})
		}
	}
	return found
}

func (q *equalities) class(column *expr) *class {
	group := q.classOf[keyOf(column)]
	if group == nil {
		group = &class{columns: []*expr{column}}
		q.classOf[keyOf(column)] = group
		q.classes = append(q.classes, group)
	}
	return group
}

func (q *equalities) merge(into, from *class) {
	if into == from {
		return
	}
	for _, column := range from.columns {
		q.classOf[keyOf(column)] = into
	}
	into.columns, into.values = append(into.columns, from.columns...), append(into.values, from.values...)
	*from = class{}
}

// constants returns an equality with a fixed value for each column that has one.
func (q *equalities) constants() []clause {
	var clauses []clause
	for _, group := range q.classes {
		for _, column := range group.columns {
			if len(group.values) > 0 {
				clauses = append(clauses, clause{expr: resolve.Compare("=", column, group.values[0][1]), implied: true})
			}
		}
	}
	return clauses
}

// implied returns the equalities on the join domain's relations that no clause states.
func (q *equalities) implied(inDomain func(*resolve.Relation) bool) []clause {
	var clauses []clause
	add := func(left, right *expr) {
		clauses = append(clauses, clause{expr: resolve.Compare("=", left, right), implied: true})
	}
	for _, group := range q.classes {
		for i, column := range group.columns {
			compared := slices.ContainsFunc(group.values, func(pair [2]*expr) bool {
				return resolve.Same(pair[0], column)
			})
			if inDomain(column.Relation) && len(group.values) > 0 && !compared {
				add(column, group.values[0][1])
			}
			if len(group.columns) > maxPairedMembers {
				continue
			}
			for _, other := range group.columns[:i] {
				a, b := keyOf(column), keyOf(other)
				if a.relation != b.relation && (inDomain(a.relation) || inDomain(b.relation)) &&
					!q.stated[[2]columnKey{a, b}] && !q.stated[[2]columnKey{b, a}] {
					add(column, other)
				}
			}
		}
	}
	return clauses
}
