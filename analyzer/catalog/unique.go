package catalog

import (
	"cmp"
	"regexp"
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
	return column.comparesBytes() || (k.Collation == "" || k.Collation == column.effectiveCollation()) &&
		(k.Opclass == "" || k.Opclass == column.Type.Base+"_ops")
}

func (c *Column) effectiveCollation() string {
	collation := c.Collation
	for domain := c.Type.Defined; domain != nil; domain = domain.Underlying.Defined {
		collation = cmp.Or(collation, domain.Collation)
	}
	return collation
}

// predefinedCollation matches those that come with the server, which are all deterministic.
var predefinedCollation = regexp.MustCompile(
	`^(pg_catalog\.)?"?(|C|POSIX|default|ucs_basic|unicode|.*-x-icu|(C|[a-z]{2,3}_[A-Z]{2})(\.[\w-]+)?)"?$`)

func (c *Column) comparesBytes() bool {
	return (c.Type.Base == "text" || c.Type.Base == "varchar") &&
		predefinedCollation.MatchString(c.effectiveCollation())
}

var identicalTypes = []string{
	"bool", "int2", "int4", "int8", "oid", "uuid", "name", "bytea", "date", "time", "timestamp", "timestamptz",
	"inet", "cidr", "macaddr", "macaddr8",
}

// EqualMeansIdentical reports whether nothing can tell two equal values of the column apart.
// That is not so for 1 and 1.0, for 0 and -0, or for text whose collation ignores case.
func (c *Column) EqualMeansIdentical() bool {
	declared := c.Type.Defined
	for declared != nil && declared.Underlying.Defined != nil {
		declared = declared.Underlying.Defined
	}
	fixedWidth := len(c.Type.Modifiers) > 0 &&
		(c.Type.Base == "numeric" || c.Type.Base == "bpchar" && predefinedCollation.MatchString(c.effectiveCollation()))
	return !c.Type.Array && (fixedWidth || c.comparesBytes() || slices.Contains(identicalTypes, c.Type.Base) ||
		declared != nil && declared.Kind == "enum")
}

func containsAll(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
}
