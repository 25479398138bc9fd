package templates

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// ExistingIndex is an index of the catalog, to be printed in full.
type ExistingIndex struct {
	*catalog.Index
	// Yugabyte selects YSQL.
	Yugabyte bool
}

var yugabyteMethods = map[string]string{"gin": "ybgin", "hnsw": "ybhnsw"}

// Spec is the index in the form that index-keys takes.
func (e ExistingIndex) Spec() Index {
	spec := Index{
		Name: e.Name, Table: e.Table.Name, Unique: e.Unique, Include: e.Include, Yugabyte: e.Yugabyte,
		Keys: keySpecs(e.Keys),
	}
	if method, ok := yugabyteMethods[e.Method]; ok && e.Yugabyte {
		spec.Method = method
	} else if e.Method != "btree" {
		spec.Method = e.Method
	}
	return spec
}

// Parameters are the storage parameters that the dialect takes.
func (e ExistingIndex) Parameters() []catalog.Option {
	if !e.Yugabyte || e.Method == "hnsw" {
		return e.Options
	}
	return slices.DeleteFunc(slices.Clone(e.Options), func(option catalog.Option) bool {
		return !isYugabyteOption(option)
	})
}

func isYugabyteOption(option catalog.Option) bool {
	return strings.HasPrefix(option.Name, "coloc") || strings.HasPrefix(option.Name, "yb_")
}

func keySpecs(keys []catalog.IndexKey) []IndexKey {
	specs := make([]IndexKey, len(keys))
	for i, key := range keys {
		specs[i] = IndexKey{
			Column: key.Column, Expression: key.Expr.SQL(), Collation: key.Collation, Opclass: key.Opclass,
			Descending: key.Descending, NullsFirst: key.NullsFirst, Hash: key.Hash,
		}
		if len(key.OpclassOptions) > 0 {
			specs[i].Opclass += " (" + parameters(key.OpclassOptions) + ")"
		}
	}
	return specs
}

// parameters is a list of storage parameters, whose names may have a prefix, as in toast.fillfactor.
func parameters(options []catalog.Option) string {
	items := make([]string, len(options))
	for i, option := range options {
		name := quote.Ident(option.Name)
		if prefix, rest, ok := strings.Cut(option.Name, "."); ok {
			name = quote.Qualified(prefix, rest)
		}
		items[i] = name + " = " + quote.Literal(option.Value)
	}
	return strings.Join(items, ", ")
}

// Existing prepares one of the relation's indexes for existing-index-body.
func (r Relation) Existing(index *catalog.Index) ExistingIndex {
	return ExistingIndex{index, r.Yugabyte}
}

// Key prepares one key of an exclusion constraint for index-keys.
func (r Relation) Key(key catalog.IndexKey) Index { return r.Keys([]catalog.IndexKey{key}) }

// Keys prepares a partition key for index-keys.
func (Relation) Keys(keys []catalog.IndexKey) Index { return Index{Keys: keySpecs(keys)} }

// Parameters are the table's storage parameters. A colocated table says so, since its keys
// mean something else in another kind of database.
func (r Relation) Parameters() []catalog.Option {
	options := r.Table.Options
	if !r.Yugabyte || r.Table.Kind == catalog.View {
		return options
	}
	options = slices.DeleteFunc(slices.Clone(options), func(option catalog.Option) bool {
		return !isYugabyteOption(option)
	})
	if r.Table.Colocated && r.Table.Tablegroup == "" && len(options) == 0 {
		options = append(options, catalog.Option{Name: "colocation", Value: "true"})
	}
	return options
}

// Loosened returns the columns that allow nulls though a parent's do not, which INHERIT would refuse.
func (r Relation) Loosened() []*catalog.Column {
	return slices.DeleteFunc(slices.Clone(r.Table.Columns), func(column *catalog.Column) bool {
		return column.NotNull || !slices.ContainsFunc(r.Table.Inherits, func(parent *catalog.Table) bool {
			return parent.Column(column.Name) != nil && parent.Column(column.Name).NotNull
		})
	})
}

// Column prepares a column for schema-column. YugabyteDB has no virtual columns, so there they are stored.
func (r Relation) Column(column *catalog.Column) *catalog.Column {
	printed := *column
	printed.Virtual = column.Virtual && !r.Yugabyte
	return &printed
}

// HasDefault reports whether a column's default stands in this statement.
func (r Relation) HasDefault(column *catalog.Column) bool { return slices.Contains(r.Defaults, column) }

// Inline returns the constraints that stand inside CREATE TABLE, keys first.
func (r Relation) Inline() []*catalog.Constraint {
	inline := slices.DeleteFunc(slices.Clone(r.Constraints), r.standsApart)
	order := []catalog.ConstraintKind{
		catalog.PrimaryKey, catalog.Unique, catalog.Exclusion, catalog.Check, catalog.ForeignKey,
	}
	slices.SortStableFunc(inline, func(a, b *catalog.Constraint) int {
		return slices.Index(order, a.Kind) - slices.Index(order, b.Kind)
	})
	return inline
}

// Apart returns the constraints that follow CREATE TABLE.
func (r Relation) Apart() []*catalog.Constraint {
	return slices.DeleteFunc(slices.Clone(r.Constraints), func(c *catalog.Constraint) bool { return !r.standsApart(c) })
}

func (r Relation) standsApart(constraint *catalog.Constraint) bool {
	// CREATE TABLE validates what it is given, and merges a key with another that is like it.
	repeats := func(other *catalog.Constraint) bool {
		return other != constraint && other.Index != nil && slices.Equal(other.Columns, constraint.Columns)
	}
	return constraint.NotValid || r.Refusal(constraint) != "" || r.NeedsOwnIndex(constraint) ||
		constraint.Index != nil && constraint.Kind != catalog.PrimaryKey && slices.ContainsFunc(r.Constraints, repeats)
}

// NeedsOwnIndex holds for a unique constraint on YugabyteDB, whose order only an index can state.
func (r Relation) NeedsOwnIndex(constraint *catalog.Constraint) bool {
	return r.Yugabyte && constraint.Kind == catalog.Unique && r.Table.PartitionKey == nil
}

// Refusable is an index, constraint, trigger or rule.
type Refusable interface{ Refusal() string }

// Refusal says why the dialect would not create a part, or is empty.
func (r Relation) Refusal(part Refusable) string {
	if !r.Yugabyte {
		return ""
	}
	return part.Refusal()
}
