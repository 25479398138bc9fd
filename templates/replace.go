package templates

import "schemagen/analyzer/catalog"

// ReplaceView gives a view another query with the same columns.
type ReplaceView struct {
	View catalog.Name
	// Columns are the view's own names for them. They are empty where the queries give the same names.
	Columns []string
	// Options, such as security_barrier, must be stated again, or the server resets them.
	Options []catalog.Option
	// Query is the new definition, and Previous the present one.
	Query, Previous string
}

// Template implements Change.
func (ReplaceView) Template() string { return "replace-view.tmpl" }

// ReplaceFunction gives a function or procedure another body.
type ReplaceFunction struct {
	// Definition is the new CREATE OR REPLACE statement with all its options, and Previous the present one.
	Definition, Previous string
}

// Template implements Change.
func (ReplaceFunction) Template() string { return "replace-function.tmpl" }
