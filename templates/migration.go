package templates

import "schemagen/analyzer/catalog"

// InvalidIndexCheck opens a migration whose builds say IF NOT EXISTS. It is one statement, with no steps.
type InvalidIndexCheck struct {
	Indexes []catalog.Name
}

// Template implements Change.
func (InvalidIndexCheck) Template() string { return "invalid-index-check.tmpl" }

// BuildInTransaction stands for a concurrent build where the runner cannot leave its transaction.
// It is one statement, with no steps.
type BuildInTransaction struct {
	Index, Table catalog.Name
	// Statement is the SQL of a plain build.
	Statement string
	// Script is the path of the script that builds the index concurrently; empty in a down migration.
	Script string
	// AnySize is set when writes may wait for the build, however large the table is.
	AnySize  bool
	Yugabyte bool
}

// Template implements Change.
func (BuildInTransaction) Template() string { return "index-in-transaction.tmpl" }
