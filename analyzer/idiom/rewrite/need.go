package rewrite

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// Need describes an index that a rewrite looks rows up in.
type Need struct {
	Table *catalog.Table
	// Keys are the columns that it looks up. Fixed are others that the query gives one value, which may stand among
	// them.
	Keys, Fixed []string
	// Order is the order in which it then reads the rows, forwards or backwards.
	Order []Key
	// Predicates are the query's constant conditions, as SQL. A partial index may have any of them.
	Predicates []string
	// Tested lists the columns that those test.
	Tested []string
}

// Key is a column in an order.
type Key struct {
	Column                 string
	Descending, NullsFirst bool
}

// need describes an index for lookups by columns of one table. It reports false for anything else.
func (s *statement) need(keys []*resolve.Expr, order ...resolve.SortKey) (Need, bool) {
	var r *resolve.Relation
	sameTable := true
	nameOf := func(e *resolve.Expr) string {
		from, name := e.BaseColumn()
		sameTable = sameTable && from != nil && (r == nil || r == from)
		r = from
		return name
	}
	n := Need{Keys: lists.Map(keys, nameOf)}
	for _, key := range order {
		n.Order = append(n.Order, Key{nameOf(key.Expr), key.Descending, key.NullsFirst})
	}
	if !sameTable || r == nil {
		return Need{}, false
	}
	n.Table = r.Table
	if a := s.accessOf(r); a != nil {
		n.addConditions(a)
	}
	n.Order = slices.DeleteFunc(n.Order, func(key Key) bool { return n.pins(key.Column) })
	n.Fixed = without(n.Fixed, n.Keys...)
	return n, true
}

func (n *Need) addConditions(a *access.Access) {
	for _, c := range a.Conditions {
		if c.Optional || c.FromPolicy {
			continue
		}
		if c.Predicate != "" && c.Test != access.Range && c.Test != access.Or {
			n.Predicates, n.Tested = lists.With(n.Predicates, c.Predicate), append(n.Tested, c.Operand.Columns...)
		}
		if c.Test == access.Equal && c.Operand.Column != "" && c.Values[0].Kind != access.Joined {
			n.Fixed = lists.With(n.Fixed, c.Operand.Column)
		}
	}
}

// needs is need for each column that belongs to a table.
func (s *statement) needs(columns ...*resolve.Expr) (all []Need) {
	for _, column := range columns {
		if n, ok := s.need([]*resolve.Expr{column}); ok {
			all = append(all, n)
		}
	}
	return all
}

func (n Need) pins(column string) bool {
	return slices.Contains(n.Keys, column) || slices.Contains(n.Fixed, column)
}

// Met reports whether the table, or each of its partitions, has such an index.
func (n Need) Met() bool { return n.metOn(n.Table) }

func (n Need) metOn(table *catalog.Table) bool {
	return slices.ContainsFunc(table.Indexes, n.ServedBy) ||
		len(table.Partitions) > 0 && lists.All(table.Partitions, n.metOn)
}

// ServedBy reports whether an index is such a one.
func (n Need) ServedBy(index *catalog.Index) bool {
	if index.Invalid || index.Method != "btree" && index.Method != "hash" || !n.implies(index) {
		return false
	}
	var leading []string
	rest := index.Keys
	for len(rest) > 0 && n.pins(rest[0].Column) && isPlainKey(rest[0]) {
		leading, rest = append(leading, rest[0].Column), rest[1:]
	}
	switch {
	case len(rest) > 0 && rest[0].Hash:
		return false
	case len(n.Order) == 0:
		return len(n.Keys) == 0 || len(without(n.Keys, leading...)) < len(n.Keys)
	case !subset(n.Keys, leading) || len(rest) == 0 || index.Method != "btree":
		return false
	}
	backwards := rest[0].Descending != n.Order[0].Descending
	for i, key := range n.Order {
		if i >= len(rest) || rest[i].Column != key.Column || !isPlainKey(rest[i]) ||
			rest[i].Descending != (key.Descending != backwards) || rest[i].NullsFirst != (key.NullsFirst != backwards) {
			// Few rows share a time, so the server can sort those by the remaining keys.
			return i > 0 && n.Table.Column(n.Order[i-1].Column).IsTime()
		}
	}
	return true
}

func isPlainKey(key catalog.IndexKey) bool { return key.Collation == "" && key.Opclass == "" }

// implies reports whether every row that is looked up is in the index.
func (n Need) implies(index *catalog.Index) bool {
	return lists.All(access.Conditions(index.Table, index.Predicate), func(c access.Condition) bool {
		return slices.Contains(n.Predicates, c.Predicate) || c.Test == access.NotNull && n.pins(c.Operand.Column)
	})
}
