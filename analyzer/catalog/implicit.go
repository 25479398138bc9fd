package catalog

import (
	"cmp"
	"slices"

	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Implicit reports whether an identity or serial column creates the sequence.
func (s *Sequence) Implicit() bool {
	return s.OwnedBy != nil && s.OwnedBy.Sequence == s && (s.OwnedBy.Identity != "" || s.OwnedBy.Serial() != "")
}

// NamedImplicitly reports whether the sequence has the name that the server would choose for it.
func (s *Sequence) NamedImplicitly() bool {
	table := s.OwnedBy.Table.Name
	return s.Name == Name{table.Schema, ImplicitName(table.Name, []string{s.OwnedBy.Name}, "seq")}
}

var serialNames = map[string]string{"smallint": "smallserial", "integer": "serial", "bigint": "bigserial"}

// Serial returns the serial type that gives the column its default and sequence, or "".
func (c *Column) Serial() string {
	sequence, call := c.Sequence, c.Default.Tree().GetFuncCall()
	if sequence == nil || !c.NotNull || DottedName(call.GetFuncname()).Name != "nextval" || len(call.Args) != 1 ||
		tree.Constant(call.Args[0]) != RegclassText(sequence.Name) || !sequence.NamedImplicitly() ||
		c.Table.PartitionOf != nil {
		return ""
	}
	width := "bigint"
	for _, option := range sequence.Options {
		if option.Name == "as" {
			width = option.Value
		} else if option.Value != "1" || option.Name == "maxvalue" {
			return ""
		}
	}
	if width != c.Type.SQL {
		return ""
	}
	return serialNames[width]
}

// isDerived reports whether a plain PARTITION OF would give a partition exactly its columns and inherited indexes.
func (t *Table) isDerived() bool {
	sameColumn := func(a, b *Column) bool {
		return a.Name == b.Name && a.NotNull == b.NotNull && a.Identity == "" && a.Default.SQL() == b.Default.SQL() &&
			(a.Generated == nil) == (b.Generated == nil) && len(a.Options) == 0
	}
	if t.PartitionOf == nil || !slices.EqualFunc(t.Columns, t.PartitionOf.Columns, sameColumn) {
		return false
	}
	renamedKey := func(c *Constraint) bool { return c.Kind == ForeignKey && c.Parent != nil && c.Parent.Name != c.Name }
	unlikeParent := func(index *Index) bool {
		parent := index.Parent
		return parent != nil && (!index.namedImplicitly() || (index.Constraint == nil) != (parent.Constraint == nil) ||
			!slices.Equal(index.Options, parent.Options) || index.Split != "" ||
			index.Tablespace != parent.Tablespace ||
			!slices.EqualFunc(index.Keys, parent.Keys, IndexKey.sameOrder))
	}
	return !slices.ContainsFunc(t.Constraints, renamedKey) && !slices.ContainsFunc(t.Indexes, unlikeParent)
}

func (k IndexKey) sameOrder(other IndexKey) bool {
	return k.Hash == other.Hash && k.Descending == other.Descending && k.NullsFirst == other.NullsFirst
}

func (i *Index) namedImplicitly() bool {
	columns, label := i.NameParts(i.CurrentColumnNames())
	return i.Name == ImplicitName(i.Table.Name.Name, columns, label)
}

func (i *Index) CurrentColumnNames() []string {
	names := lists.Map(i.Keys,
		func(key IndexKey) string { return cmp.Or(key.Column, tree.OutputName(key.Expr.Tree()), "expr") })
	return DistinctNames(append(names, i.Include...))
}

// NameParts returns the columns and the suffix of the name that the server would choose for an index.
func (i *Index) NameParts(columns []string) ([]string, string) {
	switch {
	case i.Constraint == nil:
		return columns, "idx"
	case i.Constraint.Kind == PrimaryKey:
		return nil, "pkey"
	case i.Constraint.Kind == Exclusion:
		return columns, "excl"
	}
	return columns, "key"
}
