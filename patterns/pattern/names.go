package pattern

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/templates"
)

// Claim names something new in a table's schema. The name, alone and with each suffix, belongs to no
// relation, type or function there, to no constraint or trigger of the table, and to no other finding of the pattern.
func (in *Input) Claim(beside *catalog.Table, wanted string, suffixes ...string) catalog.Name {
	family := func(name string) []catalog.Name {
		names := []catalog.Name{{Schema: beside.Name.Schema, Name: name}}
		for _, suffix := range suffixes {
			names = append(names, catalog.Name{Schema: beside.Name.Schema, Name: templates.Name(name, suffix)})
		}
		return names
	}
	taken := func(name catalog.Name) bool {
		return in.claimed[name] || in.Catalog.NameTaken(name) || len(in.Catalog.Overloads(name)) > 0 ||
			beside.Constraint(name.Name) != nil ||
			slices.ContainsFunc(beside.Triggers, func(trigger *catalog.Trigger) bool {
				return trigger.Name == name.Name
			})
	}
	names := family(templates.FreeName(func(name string) bool {
		return slices.ContainsFunc(family(name), taken)
	}, wanted))
	if in.claimed == nil {
		in.claimed = map[catalog.Name]bool{}
	}
	for _, name := range names {
		in.claimed[name] = true
	}
	return names[0]
}
