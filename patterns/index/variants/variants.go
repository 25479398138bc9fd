// Package variants lists the B-trees that one use of a table could gain by: each key order, with and without a
// predicate and included columns. It weighs none of them. That is left to measurement, in tune.
package variants

import (
	"cmp"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	mostKeys, mostColumns = 4, 12
	// mostStates is how many values a column may have for a constant to be a state, and not someone's data.
	mostStates = 64
	// mostIncludedWidth is the widest column worth copying, in mean bytes.
	mostIncludedWidth = 48
)

// Variant is a B-tree.
type Variant struct {
	Keys    []templates.IndexKey
	Include []string
	// Conditions are the parts of its predicate, as SQL.
	Conditions []string
}

// Predicate is the conditions as one.
func (v Variant) Predicate() string {
	parts := slices.Sorted(slices.Values(v.Conditions))
	for i, part := range parts {
		if len(parts) > 1 && strings.Contains(part, " OR ") {
			parts[i] = "(" + part + ")"
		}
	}
	return strings.Join(parts, " AND ")
}

// KeyOn is the ascending key on a column.
func KeyOn(column string) templates.IndexKey { return templates.IndexKey{Column: column} }

type keys = []templates.IndexKey

// use is an access with the statistics of its table's rows.
type use struct {
	*access.Access
	in *pattern.Input
}

// Of returns an access's variants. The input must have statistics.
func Of(in *pattern.Input, of *access.Access) []Variant {
	u := use{of, in}
	conditions := slices.DeleteFunc(slices.Clone(u.Conditions), func(c access.Condition) bool { return c.Optional })
	others := slices.DeleteFunc(slices.Clone(conditions), u.isState)
	found := u.withKeys(conditions, nil, u.Reads)
	if len(others) < len(conditions) {
		var states []string
		reads := slices.Clone(u.Needs)
		for _, c := range conditions {
			if u.isState(c) {
				states = lists.With(states, c.Predicate)
			} else {
				reads = lists.With(reads, tested(c)...)
			}
		}
		found = append(found, u.withKeys(others, states, reads)...)
	}
	// Each arm of an OR needs an index of its own.
	for _, c := range conditions {
		for _, arm := range c.Arms {
			found = append(found, u.withKeys(arm, nil, nil)...)
		}
	}
	return found
}

func tested(c access.Condition) []string {
	columns := slices.Clone(c.Operand.Columns)
	for _, operand := range c.Row {
		columns = append(columns, operand.Columns...)
	}
	for _, part := range slices.Concat(c.Arms...) {
		columns = append(columns, tested(part)...)
	}
	return columns
}

// isState holds for a condition that belongs in a predicate. A constant for an id, a date or a name is only an
// example: the index would serve no other call, and would hold a user's value.
func (u use) isState(c access.Condition) bool {
	if c.Predicate == "" {
		return false
	}
	if len(c.Arms) > 0 {
		return lists.All(slices.Concat(c.Arms...), u.isState)
	}
	return !strings.ContainsAny(c.Predicate, "'") && !slices.ContainsFunc(c.Values, isConstant) ||
		lists.All(c.Operand.Columns, func(name string) bool {
			distinct, column := u.distinct(name), u.Table.Column(name)
			refers := func(key *catalog.Constraint) bool {
				return key.Kind == catalog.ForeignKey && slices.Contains(key.Columns, name)
			}
			return column != nil && distinct > 0 && distinct <= mostStates &&
				!column.Type.Is("uuid", "date", "timestamp", "timestamptz", "json", "jsonb") &&
				!strings.HasSuffix(name, "_id") && !slices.ContainsFunc(u.Table.Constraints, refers)
		})
}

func isConstant(value access.Value) bool { return value.Kind == access.Constant }

func (u use) distinct(column string) float64 {
	return u.in.Stats[u.Table.Name].Columns[column].Distinct
}

// withKeys returns each order of keys for some conditions, plain and with the other columns that are read.
func (u use) withKeys(conditions []access.Condition, predicate, reads []string) []Variant {
	orders := u.orders(conditions)
	if len(orders) == 0 && len(reads) > 0 && CanSort(u.Table, reads[:1]) {
		orders = []keys{{KeyOn(reads[0])}} // A narrow copy of the table can still be read in its place.
	}
	var found []Variant
	for _, order := range orders {
		variant := Variant{Keys: order, Conditions: predicate}
		found = append(found, variant)
		for _, column := range u.Table.Columns {
			isKey := func(key templates.IndexKey) bool { return key.Column == column.Name }
			if slices.Contains(reads, column.Name) && !slices.ContainsFunc(order, isKey) {
				variant.Include = append(variant.Include, column.Name)
			}
		}
		if len(variant.Include) > 0 && u.Action == access.Read && !u.Locks {
			found = append(found, variant)
		}
	}
	return found
}

// orders returns the lists of keys worth trying: equalities first, and then a range, a join, the order or the groups.
func (u use) orders(conditions []access.Condition) []keys {
	var equal, listed, ranges, joined keys
	joins := map[*access.Access]keys{}
	for _, c := range conditions {
		key, sortable := u.key(access.SortKey{Operand: c.Operand})
		isJoin := len(c.Values) == 1 && c.Values[0].Kind == access.Joined
		switch {
		case !sortable:
		case (c.Test == access.Equal || c.Test == access.In) && (isJoin || len(c.Values[0].From) > 0):
			joined = lists.With(joined, key)
			if from := c.Values[0].From; len(from) > 0 {
				joins[from[0]] = lists.With(joins[from[0]], key)
			}
		case c.Test == access.Equal, c.Test == access.IsNull:
			equal = lists.With(equal, key)
		case c.Test == access.In:
			listed = lists.With(listed, key)
		case c.Test == access.Range:
			ranges = lists.With(ranges, key)
		}
	}
	slices.SortStableFunc(equal, func(a, b templates.IndexKey) int {
		return cmp.Compare(u.distinct(b.Column), u.distinct(a.Column))
	})
	pinned := slices.Concat(equal, listed)
	var orders []keys
	add := func(parts ...keys) {
		var order keys
		for _, key := range slices.Concat(parts...) {
			same := func(other templates.IndexKey) bool {
				return other.Column == key.Column && other.Expression == key.Expression
			}
			if len(order) < mostKeys && !slices.ContainsFunc(order, same) {
				order = append(order, key)
			}
		}
		if len(order) > 0 && !slices.ContainsFunc(orders, func(known keys) bool { return slices.Equal(known, order) }) {
			orders = append(orders, order)
		}
	}
	add(pinned)
	for _, key := range slices.Concat(pinned, ranges, joined) {
		add(keys{key})
	}
	for _, key := range ranges {
		add(pinned, keys{key})
	}
	sorted := u.keys(u.Order)
	for _, key := range joined {
		add(keys{key}, pinned, ranges[:min(1, len(ranges))])
		add(equal, keys{key})
		add(keys{key}, equal, sorted)
	}
	for _, c := range conditions {
		if len(c.Values) > 0 && len(c.Values[0].From) > 0 {
			add(joins[c.Values[0].From[0]])
		}
	}
	groups := lists.Map(u.Group, func(operand access.Operand) access.SortKey {
		return access.SortKey{Operand: operand}
	})
	for _, tail := range []keys{sorted, u.keys(groups), u.keys(u.Extremes)} {
		if len(tail) > 0 {
			add(equal, tail)
			add(pinned, tail)
			add(tail)
		}
	}
	return orders
}

// keys returns the leading sort keys that an index can have.
func (u use) keys(order []access.SortKey) (leading keys) {
	for _, sortKey := range order {
		key, sortable := u.key(sortKey)
		if !sortable {
			break
		}
		leading = append(leading, key)
	}
	return leading
}

func (u use) key(k access.SortKey) (_ templates.IndexKey, sortable bool) {
	key := templates.IndexKey{
		Column: k.Column, Expression: k.Expression, Collation: k.Collation,
		Descending: k.Descending, NullsFirst: k.NullsFirst,
	}
	return key, k.Indexable && k.Column+k.Expression != "" && hasOrder(k.Type()) &&
		u.in.WhyKeyMayBeLong(u.Table, k.Operand) == ""
}

func hasOrder(typ *catalog.Type) bool {
	return !typ.Array && (pattern.MaxBytes(typ) < pattern.UnboundedBytes ||
		typ.Is("numeric", "text", "varchar", "bpchar", "citext", "bytea"))
}

// CanSort reports whether each of some columns can be a key.
func CanSort(table *catalog.Table, columns []string) bool {
	return lists.All(columns, func(name string) bool {
		column := table.Column(name)
		return column != nil && hasOrder(&column.Type)
	})
}

// Fits reports whether an index can be expected to accept every row that the table does.
func Fits(in *pattern.Input, table *catalog.Table, spec templates.Index) bool {
	columns := slices.Clone(spec.Include)
	for _, key := range spec.Keys {
		if key.Column != "" {
			columns = append(columns, key.Column)
		}
	}
	const header = 16
	bytes := header
	for _, name := range columns {
		column := table.Column(name)
		if column == nil || column.Virtual || !hasOrder(&column.Type) || in.WhyColumnMayBeLong(table, name) != "" ||
			slices.Contains(spec.Include, name) && in.Stats[table.Name].Columns[name].Width > mostIncludedWidth {
			return false
		}
		if most := pattern.MaxBytes(&column.Type); most < pattern.UnboundedBytes {
			bytes += most
		}
	}
	return len(columns) <= mostColumns && bytes <= pattern.MaxIndexRowBytes
}
