package catalog

import (
	"cmp"
	"slices"

	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// IsUnique reports whether no two rows that a query can see are equal in all of the columns.
// As with =, nulls are never equal: rows with a null in one of the columns may repeat.
func (t *Table) IsUnique(columns ...string) bool {
	return slices.ContainsFunc(t.Indexes, func(index *Index) bool {
		key := index.UniqueColumns()
		return key != nil && containsAll(columns, key)
	})
}

// HasUniqueKey is IsUnique for a key that has all of the columns, and not just some of them.
func (t *Table) HasUniqueKey(columns ...string) bool {
	return slices.ContainsFunc(t.Indexes, func(index *Index) bool {
		key := index.UniqueColumns()
		return key != nil && containsAll(columns, key) && containsAll(key, columns)
	})
}

// IdentifiesRows reports whether the index's columns are unique and NOT NULL, as those of a primary key are.
func (i *Index) IdentifiesRows() bool {
	key := i.UniqueColumns()
	return key != nil && !slices.ContainsFunc(key, func(name string) bool { return !i.Table.Column(name).NotNull })
}

// UniqueColumns returns the columns that the index keeps unique for every query, or nil if it does not.
// A unique index does not cover the tables that inherit from its own, except for the chunks of a hypertable.
func (i *Index) UniqueColumns() []string {
	if !i.alwaysEnforced() || len(i.Table.Heirs) > 0 && !i.Table.hasChunks() {
		return nil
	}
	var columns []string
	for _, key := range i.UnbucketedKeys() {
		// An expression has no column. It may be null for equal values, which then repeat.
		if column := i.Table.Column(key.Column); column == nil || !key.comparesLike(column) {
			return nil
		}
		columns = append(columns, key.Column)
	}
	// A bucket that is computed from other columns is part of the key.
	if !containsAll(columns, lists.Map(tree.ColumnRefs(i.Keys[0].Expr.Tree()), tree.ColumnName)) {
		return nil
	}
	return columns
}

// CanBeReferenced reports whether a foreign key to these columns can use the index.
func (i *Index) CanBeReferenced(columns []string) bool {
	return i.alwaysEnforced() && len(i.Keys) == len(columns) &&
		containsAll(columns, lists.Map(i.Keys, func(key IndexKey) string { return key.Column }))
}

// alwaysEnforced reports whether the index is unique for all rows and partitions, and after every statement.
func (i *Index) alwaysEnforced() bool {
	return i.Unique && !i.Invalid && i.Predicate == nil && (i.Constraint == nil || !i.Constraint.Deferrable)
}

// comparesLike reports whether values that are equal in the column are also equal in the key.
// Text with a deterministic collation is equal only byte for byte, and so is equal under any other comparison.
func (k IndexKey) comparesLike(column *Column) bool {
	collation := column.Collation
	for domain := column.Type.Defined; domain != nil; domain = domain.Underlying.Defined {
		collation = cmp.Or(collation, domain.Collation)
	}
	bytewise := (column.Type.Base == "text" || column.Type.Base == "varchar") &&
		slices.Contains([]string{"", `"C"`, `"POSIX"`}, collation)
	return bytewise ||
		(k.Collation == "" || k.Collation == collation) && (k.Opclass == "" || k.Opclass == column.Type.Base+"_ops")
}

func containsAll(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
}
