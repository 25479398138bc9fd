package session

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
)

// MayCall lists the functions that a call in a piece of code may mean, given the word before its dot, if any.
// It leaves out the routines of our own copies, which only keep their triggers in order.
func (s *Session) MayCall(qualifier, name string) []*catalog.Function {
	var functions []*catalog.Function
	if s.Schema(qualifier) != nil {
		functions = s.Lookup().Functions(catalog.Name{Schema: qualifier, Name: name})
	} else {
		functions = catalog.OfType[*catalog.Function](s.Named(name))
	}
	return slices.DeleteFunc(slices.Clone(functions), func(f *catalog.Function) bool {
		return installed.Owns(s.Catalog, f.Name)
	})
}
