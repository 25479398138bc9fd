package index

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	btree = "btree"
	hash  = "hash"
	gin   = "gin"
	brin  = "brin"

	byteCollation = `"C"`
)

// shape is an index, existing or proposed, in the terms that queries are described in.
type shape struct {
	method    string
	keys      []key
	include   []string
	predicate []access.Condition
	unique    bool
	// storesRows marks a YugabyteDB primary key, which is the table itself.
	storesRows bool
	existing   *catalog.Index
}

// key is one key of an index.
type key struct {
	// SortKey is shared with the scan that suggested the key, and never changed.
	*access.SortKey
	opclass string
	hashed  bool
}

// nameOf identifies an operand within its table.
func nameOf(operand access.Operand) string {
	if operand.Column != "" || operand.Expression == "" {
		return operand.Column
	}
	return "\x00" + operand.Expression
}

func sameOperand(a, b access.Operand) bool {
	return a.Column == b.Column && a.Expression == b.Expression && a.Collation == b.Collation
}

func shapeOf(in *pattern.Input, index *catalog.Index) *shape {
	s := &shape{
		method: cmp.Or(index.Method, btree), include: index.Include, unique: index.Unique, existing: index,
		storesRows: !in.HasHeap() && index.Constraint != nil && index.Constraint.Kind == catalog.PrimaryKey,
	}
	for _, k := range index.UnbucketedKeys() {
		operand := access.KeyOperand(index.Table, k)
		operand.Collation = k.Collation
		if column := index.Table.Column(k.Column); column != nil && column.Collation == k.Collation {
			operand.Collation = ""
		}
		s.keys = append(s.keys, key{
			SortKey: &access.SortKey{Operand: operand, Descending: k.Descending, NullsFirst: k.NullsFirst},
			opclass: k.Opclass[strings.LastIndex(k.Opclass, ".")+1:], hashed: k.Hash,
		})
	}
	if index.Predicate != nil {
		s.predicate = in.Filters.Of(index.Table, index.Predicate)
		if len(s.predicate) == 0 {
			s.predicate = []access.Condition{{Test: access.Other}}
		}
	}
	return s
}

// sortsLike is true for two keys that store their operands in the same way.
func (k key) sortsLike(other key) bool {
	return k.opclass == other.opclass && k.hashed == other.hashed && k.Descending == other.Descending &&
		k.NullsFirst == other.NullsFirst
}

// patternOps is true for a key that compares bytes, so that it serves a prefix LIKE and no text order.
func (k key) patternOps() bool { return strings.HasSuffix(k.opclass, "_pattern_ops") }

// signature is equal for indexes with the same method, keys and predicate.
func (s *shape) signature() string {
	var b strings.Builder
	b.Grow(32 * (1 + len(s.keys)))
	b.WriteString(s.method)
	for _, k := range s.keys {
		b.WriteString("|" + nameOf(k.Operand) + "," + k.Collation + "," + k.opclass + "," +
			strconv.FormatBool(k.Descending) + strconv.FormatBool(k.NullsFirst) + strconv.FormatBool(k.hashed))
	}
	return b.String() + "|" + s.predicateSQL()
}

func (s *shape) predicateSQL() string {
	parts := make([]string, len(s.predicate))
	for i, condition := range s.predicate {
		parts[i] = condition.Predicate
		if condition.Test == access.Or || condition.Test == access.Other ||
			strings.Contains(condition.Predicate, " OR ") {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " AND ")
}

func (s *shape) endsWith(operand access.Operand) bool {
	return sameOperand(s.keys[len(s.keys)-1].Operand, operand)
}

// holds reports whether a scan can take the column's value from the index.
func (s *shape) holds(column string) bool {
	return s.storesRows || slices.Contains(s.include, column) ||
		s.method == btree && slices.ContainsFunc(s.keys, func(k key) bool { return k.Column == column })
}

// depends reports whether a change to the column changes the index.
func (s *shape) depends(column string) bool {
	return slices.Contains(s.include, column) ||
		slices.ContainsFunc(s.keys, func(k key) bool {
			return k.Column == column || slices.Contains(k.Columns, column)
		}) ||
		slices.ContainsFunc(s.predicate, func(c access.Condition) bool { return tests(c, column) })
}

func tests(c access.Condition, column string) bool {
	return c.Operand.Column == column || slices.Contains(c.Operand.Columns, column) ||
		slices.ContainsFunc(slices.Concat(c.Arms...), func(arm access.Condition) bool { return tests(arm, column) })
}

// spec describes the index to the templates.
func (s *shape) spec() templates.Index {
	spec := templates.Index{Include: s.include, Predicate: s.predicateSQL()}
	if s.method != btree {
		spec.Method = s.method
	}
	for _, k := range s.keys {
		spec.Keys = append(spec.Keys, templates.IndexKey{
			Column: k.Column, Expression: k.Expression, Collation: k.Collation, Opclass: k.opclass,
			Descending: k.Descending, NullsFirst: k.NullsFirst, Hash: k.hashed,
		})
	}
	return spec
}

// name is how a sentence refers to the index.
func (s *shape) name() string {
	if s.existing != nil {
		return s.existing.Name
	}
	return "the new index on " + s.keyList()
}

// label is an operand as a reader would write it.
func label(operand access.Operand) string {
	return cmp.Or(operand.Column, operand.Expression)
}

// keyList is the keys for a one-line message, as in "(customer_id, placed_at DESC)".
func (s *shape) keyList() string {
	labels := make([]string, len(s.keys))
	for i, k := range s.keys {
		labels[i] = label(k.Operand)
		if k.Collation != "" {
			labels[i] += " COLLATE " + k.Collation
		}
		if k.opclass != "" {
			labels[i] += " " + k.opclass
		}
		switch {
		case k.hashed:
			labels[i] += " HASH"
		case k.Descending:
			labels[i] += " DESC"
		}
		switch {
		case k.NullsFirst && !k.Descending:
			labels[i] += " NULLS FIRST"
		case !k.NullsFirst && k.Descending:
			labels[i] += " NULLS LAST"
		}
	}
	return "(" + strings.Join(labels, ", ") + ")"
}
