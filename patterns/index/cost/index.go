package cost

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
	BTree = "btree"
	Hash  = "hash"
	GIN   = "gin"
	gist  = "gist"
	brin  = "brin"

	ByteCollation = `"C"`
)

// Index is an index, existing or proposed, in the terms that queries are described in.
type Index struct {
	Method    string
	Keys      []Key
	Include   []string
	Predicate []access.Condition
	Unique    bool
	// storesRows marks a YugabyteDB primary key, which is the table itself.
	storesRows bool
	Existing   *catalog.Index
}

// Key is one key of an index.
type Key struct {
	// SortKey is shared with the scan that suggested the key, and never changed.
	*access.SortKey
	Opclass string
	Hashed  bool
}

// nameOf identifies an operand within its table.
func nameOf(operand access.Operand) string {
	if operand.Column != "" || operand.Expression == "" {
		return operand.Column
	}
	return "\x00" + operand.Expression
}

func SameOperand(a, b access.Operand) bool {
	return a.Column == b.Column && a.Expression == b.Expression && a.Collation == b.Collation
}

func shapeOf(in *pattern.Input, index *catalog.Index) *Index {
	s := &Index{
		Method: cmp.Or(index.Method, BTree), Include: index.Include, Unique: index.Unique, Existing: index,
		storesRows: !in.HasHeap() && index.Constraint != nil && index.Constraint.Kind == catalog.PrimaryKey,
	}
	for _, k := range index.UnbucketedKeys() {
		operand := access.KeyOperand(index.Table, k)
		operand.Collation = k.Collation
		if column := index.Table.Column(k.Column); column != nil && column.Collation == k.Collation {
			operand.Collation = ""
		}
		s.Keys = append(s.Keys, Key{
			SortKey: &access.SortKey{Operand: operand, Descending: k.Descending, NullsFirst: k.NullsFirst},
			Opclass: k.Opclass[strings.LastIndex(k.Opclass, ".")+1:], Hashed: k.Hash,
		})
	}
	if index.Predicate != nil {
		s.Predicate = in.Filters.Of(index.Table, index.Predicate)
		if len(s.Predicate) == 0 {
			s.Predicate = []access.Condition{{Test: access.Other}}
		}
	}
	return s
}

// SortsLike is true for two keys that store their operands in the same way.
func (k Key) SortsLike(other Key) bool {
	return k.Opclass == other.Opclass && k.Hashed == other.Hashed && k.Descending == other.Descending &&
		k.NullsFirst == other.NullsFirst
}

// PatternOps is true for a key that compares bytes, so that it serves a prefix LIKE and no text order.
func (k Key) PatternOps() bool { return strings.HasSuffix(k.Opclass, "_pattern_ops") }

// Signature is equal for indexes with the same method, keys and predicate.
func (s *Index) Signature() string {
	var b strings.Builder
	b.Grow(32 * (1 + len(s.Keys)))
	b.WriteString(s.Method)
	for _, k := range s.Keys {
		b.WriteString("|" + nameOf(k.Operand) + "," + k.Collation + "," + k.Opclass + "," +
			strconv.FormatBool(k.Descending) + strconv.FormatBool(k.NullsFirst) + strconv.FormatBool(k.Hashed))
	}
	return b.String() + "|" + s.PredicateSQL()
}

func (s *Index) PredicateSQL() string {
	parts := make([]string, len(s.Predicate))
	for i, condition := range s.Predicate {
		parts[i] = condition.Predicate
		if condition.Test == access.Or || condition.Test == access.Other ||
			strings.Contains(condition.Predicate, " OR ") {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " AND ")
}

func (s *Index) endsWith(operand access.Operand) bool {
	return SameOperand(s.Keys[len(s.Keys)-1].Operand, operand)
}

// Holds reports whether a scan can take the column's value from the index.
func (s *Index) Holds(column string) bool {
	return s.storesRows || slices.Contains(s.Include, column) ||
		s.Method == BTree && slices.ContainsFunc(s.Keys, func(k Key) bool { return k.Column == column })
}

// Depends reports whether a change to the column changes the index.
func (s *Index) Depends(column string) bool {
	return slices.Contains(s.Include, column) ||
		slices.ContainsFunc(s.Keys, func(k Key) bool {
			return k.Column == column || slices.Contains(k.Columns, column)
		}) ||
		slices.ContainsFunc(s.Predicate, func(c access.Condition) bool { return tests(c, column) })
}

func tests(c access.Condition, column string) bool {
	return c.Operand.Column == column || slices.Contains(c.Operand.Columns, column) ||
		slices.ContainsFunc(slices.Concat(c.Arms...), func(arm access.Condition) bool { return tests(arm, column) })
}

// Spec describes the index to the templates.
func (s *Index) Spec() templates.Index {
	spec := templates.Index{Include: s.Include, Predicate: s.PredicateSQL()}
	if s.Method != BTree {
		spec.Method = s.Method
	}
	for _, k := range s.Keys {
		spec.Keys = append(spec.Keys, templates.IndexKey{
			Column: k.Column, Expression: k.Expression, Collation: k.Collation, Opclass: k.Opclass,
			Descending: k.Descending, NullsFirst: k.NullsFirst, Hash: k.Hashed,
		})
	}
	return spec
}

// Name is how a sentence refers to the index.
func (s *Index) Name() string {
	if s.Existing != nil {
		return s.Existing.Name
	}
	return "the new index on " + s.KeyList()
}

// Label is an operand as a reader would write it.
func Label(operand access.Operand) string {
	return cmp.Or(operand.Column, operand.Expression)
}

// KeyList is the keys for a one-line message, as in "(customer_id, placed_at DESC)".
func (s *Index) KeyList() string {
	labels := make([]string, len(s.Keys))
	for i, k := range s.Keys {
		labels[i] = Label(k.Operand)
		if k.Collation != "" {
			labels[i] += " COLLATE " + k.Collation
		}
		if k.Opclass != "" {
			labels[i] += " " + k.Opclass
		}
		switch {
		case k.Hashed:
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

func KeyOn(operand access.Operand) Key {
	return Key{SortKey: &access.SortKey{Operand: operand}}
}
