package schema

import "schemagen/analyzer/source"

// Trigger is a trigger on a relation.
type Trigger struct {
	Name     string
	Position source.Position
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
	Firing string
}

// Policy is a row-level security policy.
type Policy struct {
	Name        string
	Command     string
	Restrictive bool
	Roles       []string
	Using       *Expr
	WithCheck   *Expr
}

// Grant is one privilege held by one role; Role is "public" for everyone.
type Grant struct {
	Role      string
	Privilege string
	Columns   []string
	Grantable bool
}

// Function is a function or procedure.
type Function struct {
	Name      Name
	Position  source.Position
	Arguments []Type
	Language  string
	// Volatility is "immutable", "stable" or "volatile".
	Volatility      string
	SecurityDefiner bool
	Body            string
	Comment         string
}

// Sequence is a sequence.
type Sequence struct {
	Name Name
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
	Fields     []*Column
}

// Extension is an installed extension.
type Extension struct {
	Name   string
	Schema string
}

// Server is a foreign server.
type Server struct {
	Name     string
	Position source.Position
	Wrapper  string
	Options  []Option
	Mappings []UserMapping
}

// UserMapping is a role's mapping to a foreign server. Its password is never kept.
type UserMapping struct {
	Role       string
	RemoteUser string
}

// Publication is a logical replication publication.
type Publication struct {
	Name      string
	AllTables bool
	Schemas   []string
	Tables    []*Table
	Options   []Option
}
