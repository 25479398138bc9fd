package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

// Trigger is a trigger on a relation.
type Trigger struct {
	Name     string
	Position sqltext.Position
	Function Name
	// Timing is "before", "after" or "instead of"; Events are "insert", "update", "delete", "truncate".
	Timing        string
	Events        []string
	UpdateColumns []string
	ForEachRow    bool
	// OldTable and NewTable name the transition tables.
	OldTable, NewTable string
	When               *Expr
	Arguments          []string
	IsConstraint       bool
	// Firing is "", "disabled", "replica" or "always".
	Firing                        string
	Deferrable, InitiallyDeferred bool

	ObjectInfo
	Table *Table
}

// Rule is a rewrite rule on a relation.
type Rule struct {
	Name string
	// Definition is the CREATE RULE statement.
	Definition *Expr
	// Firing is as for a trigger.
	Firing string

	ObjectInfo
	Table *Table
}

// Statistics is an extended statistics object.
type Statistics struct {
	Name  Name
	Kinds []string
	Keys  []IndexKey

	ObjectInfo
	Table *Table
}

// Policy is a row-level security policy.
type Policy struct {
	Name        string
	Command     string
	Restrictive bool
	Roles       []string
	Using       *Expr
	WithCheck   *Expr

	ObjectInfo
	Table *Table
}

// Grant is one privilege held by one role; Role is "public" for everyone.
type Grant struct {
	Role      string
	Privilege string
	Columns   []string
	Grantable bool
}

// DefaultPrivileges is what ALTER DEFAULT PRIVILEGES grants on one kind of new object.
type DefaultPrivileges struct {
	// Creator is the role whose objects get them, or empty for the role that runs the files.
	Creator string
	// Schema is empty for all schemas.
	Schema string
	// On is "tables", "sequences", "functions", "types" or "schemas".
	On     string
	Grants []Grant
}

// Sequence is a sequence.
type Sequence struct {
	Name Name
	// Options are those that the files state: as, start, increment, minvalue, maxvalue, cache, cycle.
	Options []Option
	// OwnedBy is the column that the sequence is dropped with, if any.
	OwnedBy  *Column
	Unlogged bool

	ObjectInfo
}

// UserType is a type that the schema declares.
type UserType struct {
	Name Name
	// Kind is "enum", "domain", "composite" or "range".
	Kind   string
	Labels []string
	// Underlying, NotNull and Checks describe a domain.
	Underlying Type
	NotNull    bool
	Checks     []*Constraint
	Default    *Expr
	Collation  string
	Fields     []*Column
	// Options describe a range type, with values in SQL.
	Options []Option

	ObjectInfo
	// LabelUses are the stored constants of an enum, which RENAME VALUE must update.
	LabelUses []*pg.String
	// TypedTables were created OF this type, and change with it.
	TypedTables []*Table
}

// Schema is a namespace.
type Schema struct {
	Name string

	ObjectInfo
}

// Other is an object that is kept as its CREATE statement.
type Other struct {
	Kind       string
	Name       Name
	Definition *Expr

	ObjectInfo
}

// Extension is an installed extension.
type Extension struct {
	Name   string
	Schema string

	ObjectInfo
}

// Publication is a logical replication publication.
type Publication struct {
	Name      string
	AllTables bool
	Schemas   []string
	Tables    []*Table
	Options   []Option
	// Members has an entry for each of Tables, with its column list and row filter.
	Members []*PublishedTable

	ObjectInfo
}

// PublishedTable is one table's entry in a publication.
type PublishedTable struct {
	Table   *Table
	Columns []string
	Where   *Expr

	ObjectInfo
	Publication *Publication
}

func (s *Sequence) SetOwnedBy(column *Column) {
	if s.OwnedBy != nil && s.OwnedBy.Sequence == s {
		s.OwnedBy.Sequence = nil
	}
	if s.OwnedBy = column; column != nil {
		column.Sequence = s
	}
}

func (t *UserType) Check(name string) *Constraint {
	return lists.First(t.Checks, func(check *Constraint) bool { return check.Name == name })
}

func (t *UserType) Field(name string) *Column {
	return lists.First(t.Fields, func(field *Column) bool { return field.Name == name })
}

// ReadableBy reports whether the files show that a role may select the given columns, or all if none is given.
func (t *Table) ReadableBy(role string, columns ...string) bool {
	allows := func(column string) bool {
		return slices.ContainsFunc(t.Grants, func(grant Grant) bool {
			return grant.Privilege == "select" && (grant.Role == role || grant.Role == "public") &&
				(len(grant.Columns) == 0 || slices.Contains(grant.Columns, column))
		})
	}
	return t.Owner == role || allows("") || len(columns) > 0 && lists.All(columns, allows)
}
