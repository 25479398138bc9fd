package templates

import "schemagen/analyzer/catalog"

// ForeignOptions sets postgres_fdw options on a server, or on one of its tables.
type ForeignOptions struct {
	// Server is the server's name.
	Server string
	// Table is the foreign table; its Name is empty for options of the server.
	Table catalog.Name
	// Options are added or changed together.
	Options []ForeignOption
	// Extensions are those that the remote database is first checked for.
	Extensions []string
	// Analyze gathers the table's local statistics first.
	Analyze bool
}

// ForeignOption is an option with its new value.
type ForeignOption struct {
	Name, Value string
	// Exists is set when the option has a value already, which is Old.
	Exists bool
	Old    string
}

// Template implements Change.
func (ForeignOptions) Template() string { return "fdw-options.tmpl" }
