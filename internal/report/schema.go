package report

import (
	"io"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pipeline"
	"schemagen/templates"
)

type schemaJSON struct {
	Dialect string `json:"dialect"`
	// Tables holds plain, partitioned and foreign tables, and Views both kinds of view.
	Tables     []tableJSON       `json:"tables"`
	Views      []tableJSON       `json:"views"`
	Types      []typeJSON        `json:"types"`
	Sequences  []string          `json:"sequences"`
	Functions  []string          `json:"functions"`
	Extensions []string          `json:"extensions"`
	Skipped    []sqltext.Skipped `json:"skipped"`
}

type tableJSON struct {
	Name string       `json:"name"`
	Kind catalog.Kind `json:"kind"`
	sqltext.Position
	Columns        []columnJSON      `json:"columns"`
	ColumnsUnknown bool              `json:"columns_unknown,omitempty"`
	Constraints    []constraintJSON  `json:"constraints"`
	Indexes        []indexJSON       `json:"indexes"`
	Triggers       []string          `json:"triggers,omitempty"`
	Policies       []string          `json:"policies,omitempty"`
	RowSecurity    bool              `json:"row_security,omitempty"`
	PartitionBy    string            `json:"partition_by,omitempty"`
	PartitionKey   []keyJSON         `json:"partition_key,omitempty"`
	PartitionOf    string            `json:"partition_of,omitempty"`
	Inherits       []string          `json:"inherits,omitempty"`
	Query          string            `json:"query,omitempty"`
	Server         string            `json:"server,omitempty"`
	Colocated      bool              `json:"colocated,omitempty"`
	Tablegroup     string            `json:"tablegroup,omitempty"`
	Split          string            `json:"split,omitempty"`
	Doubts         []sqltext.Skipped `json:"doubts,omitempty"`
}

type columnJSON struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	NotNull   bool   `json:"not_null"`
	Default   string `json:"default,omitempty"`
	Identity  string `json:"identity,omitempty"`
	Generated string `json:"generated,omitempty"`
	Collation string `json:"collation,omitempty"`
}

type constraintJSON struct {
	Name              string                 `json:"name"`
	Kind              catalog.ConstraintKind `json:"kind"`
	Columns           []string               `json:"columns,omitempty"`
	Check             string                 `json:"check,omitempty"`
	References        string                 `json:"references,omitempty"`
	ReferencedColumns []string               `json:"referenced_columns,omitempty"`
	OnDelete          string                 `json:"on_delete,omitempty"`
	OnUpdate          string                 `json:"on_update,omitempty"`
	Deferrable        bool                   `json:"deferrable,omitempty"`
	NotValid          bool                   `json:"not_valid,omitempty"`
}

type indexJSON struct {
	Name      string    `json:"name"`
	Method    string    `json:"method"`
	Unique    bool      `json:"unique"`
	Primary   bool      `json:"primary"`
	Keys      []keyJSON `json:"keys"`
	Include   []string  `json:"include,omitempty"`
	Predicate string    `json:"predicate,omitempty"`
	Parent    string    `json:"parent,omitempty"`
	Invalid   bool      `json:"invalid,omitempty"`
	Split     string    `json:"split,omitempty"`
}

type keyJSON struct {
	Column     string `json:"column,omitempty"`
	Expression string `json:"expression,omitempty"`
	// Order is "asc", "desc" or "hash".
	Order      string `json:"order"`
	NullsFirst bool   `json:"nulls_first,omitempty"`
	Collation  string `json:"collation,omitempty"`
	Opclass    string `json:"opclass,omitempty"`
}

type typeJSON struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Labels []string `json:"labels,omitempty"`
}

// SchemaJSON prints a schema for tools.
func SchemaJSON(w io.Writer, s *pipeline.Schema) error {
	schema := s.Catalog
	out := schemaJSON{
		Dialect: pipeline.Postgres, Tables: []tableJSON{}, Views: []tableJSON{},
		Skipped: append([]sqltext.Skipped{}, s.Skipped...),
		Types: convert(schema.Types(), func(t *catalog.UserType) typeJSON {
			return typeJSON{t.Name.String(), t.Kind, t.Labels}
		}),
		Sequences:  convert(schema.Sequences(), func(s *catalog.Sequence) string { return s.Name.String() }),
		Functions:  convert(schema.Functions, (*catalog.Function).Signature),
		Extensions: convert(schema.Extensions, func(e *catalog.Extension) string { return e.Name }),
	}
	if schema.Yugabyte {
		out.Dialect = pipeline.Yugabyte
	}
	for _, table := range schema.Tables() {
		if table.Query != nil {
			out.Views = append(out.Views, describeTable(table))
		} else {
			out.Tables = append(out.Tables, describeTable(table))
		}
	}
	return Encode(w, out)
}

// convert never returns nil, so that an empty list prints as [].
func convert[T, U any](items []T, to func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}

func describeTable(t *catalog.Table) tableJSON {
	out := tableJSON{
		Name: t.Name.String(), Kind: t.Kind, Position: t.Position, ColumnsUnknown: t.ColumnsUnknown,
		RowSecurity: t.RowSecurity,
		Columns:     convert(t.Columns, describeColumn), Constraints: convert(t.Constraints, describeConstraint),
		Indexes:  convert(t.Indexes, describeIndex),
		Triggers: convert(t.Triggers, func(t *catalog.Trigger) string { return t.Name }),
		Policies: convert(t.Policies, func(p *catalog.Policy) string { return p.Name }),
		Inherits: convert(t.Inherits, func(t *catalog.Table) string { return t.Name.String() }),
		Query:    templates.WithoutPasswords(t.Query.SQL()), Colocated: t.Colocated, Tablegroup: t.Tablegroup,
		Split: t.Split, Doubts: t.Doubts,
	}
	if t.PartitionKey != nil {
		out.PartitionBy, out.PartitionKey = t.PartitionKey.Strategy, convert(t.PartitionKey.Keys, describeKey)
	}
	if t.PartitionOf != nil {
		out.PartitionOf = t.PartitionOf.Name.String()
	}
	if t.Server != nil {
		out.Server = t.Server.Name
	}
	return out
}

func describeColumn(c *catalog.Column) columnJSON {
	return columnJSON{
		c.Name, c.Type.SQL, c.NotNull, templates.WithoutPasswords(c.Default.SQL()), c.Identity, c.Generated.SQL(),
		c.Collation,
	}
}

func describeConstraint(c *catalog.Constraint) constraintJSON {
	out := constraintJSON{
		Name: c.Name, Kind: c.Kind, Columns: c.Columns, Check: c.Check.SQL(), ReferencedColumns: c.ReferencedColumns,
		OnDelete: c.OnDelete, OnUpdate: c.OnUpdate, Deferrable: c.Deferrable, NotValid: c.NotValid,
	}
	if c.References != nil {
		out.References = c.References.Name.String()
	}
	return out
}

func describeIndex(i *catalog.Index) indexJSON {
	out := indexJSON{
		Name: i.Name, Method: i.Method, Unique: i.Unique, Primary: i.Constraint != nil &&
			i.Constraint.Kind == catalog.PrimaryKey,
		Keys: convert(i.Keys, describeKey), Include: i.Include, Predicate: i.Predicate.SQL(), Invalid: i.Invalid,
		Split: i.Split,
	}
	if i.Parent != nil {
		out.Parent = i.Parent.Name
	}
	return out
}

func describeKey(k catalog.IndexKey) keyJSON {
	order := "asc"
	if k.Hash {
		order = "hash"
	} else if k.Descending {
		order = "desc"
	}
	return keyJSON{k.Column, k.Expr.SQL(), order, k.NullsFirst, k.Collation, k.Opclass}
}
