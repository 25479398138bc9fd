package fdw

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// dependsOnLocale reports whether an extension compares or splits text by the database's locale.
func dependsOnLocale(extension string) bool {
	return slices.Contains([]string{"citext", "ltree", "pg_trgm"}, extension)
}

// proposeExtensions makes findings of their own, since their migration fails where the remote side lacks one.
// The option is one list, so a held finding adds the safe extensions too, and replaces their finding once allowed.
func (r *report) proposeExtensions(in *pattern.Input, server *catalog.Server, tables []*foreignTable) {
	subject := "extensions " + server.Name
	safe, uses := missingExtensions(server, tables, func(name string) bool { return !dependsOnLocale(name) })
	all, allUses := missingExtensions(server, tables, func(string) bool { return true })
	if len(all) == 0 {
		return
	}
	finding := extensionFinding(in, server, all)
	finding.Table, finding.Subject = allUses[0].Table.Name, subject
	if len(safe) < len(all) {
		risky := strings.Join(slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			return !dependsOnLocale(name)
		}), ", ")
		why := "The results of " + risky + " depend on the locale. " +
			"Check that both databases have the same collation and character type."
		if len(finding.Changes) > 0 {
			changesResults(why).hold(&finding)
		} else {
			finding.Reason += " " + why
		}
	}
	if len(safe) > 0 && len(safe) < len(all) && len(finding.Changes) > 0 {
		part := extensionFinding(in, server, safe)
		part.Table, part.Subject = finding.Table, "safe "+subject
		finding.InsteadOf = []string{part.Subject}
		r.add(part, uses...)
	}
	r.add(finding, allUses...)
}

// missingExtensions returns the wanted extensions that filters use and the server does not list, with those uses.
func missingExtensions(server *catalog.Server, tables []*foreignTable, wanted func(string) bool) ([]string, []use) {
	isSeparator := func(c rune) bool { return c == ',' || c == ' ' || c == '"' }
	listed := strings.FieldsFunc(strings.ToLower(optionOr(server.Options, extensions, "")), isSeparator)
	var missing []string
	var uses []use
	for _, t := range tables {
		for _, u := range t.uses {
			for _, filter := range u.Unshipped {
				if name := filter.Extension; name != "" && wanted(name) && !slices.Contains(listed, name) {
					missing, uses = append(missing, name), append(uses, u)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(missing))), uses
}

func extensionFinding(in *pattern.Input, server *catalog.Server, added []string) pattern.Finding {
	finding := pattern.Finding{
		Title:   "ship extensions to " + server.Name,
		Message: "Add " + strings.Join(added, ", ") + " to the extensions of server " + quote.Ident(server.Name),
		Reason:  effects[extensions].reason,
	}
	if in.Yugabyte {
		finding.Reason += " First check that the remote database has each one in the same schema: " +
			"the migration's own check is not confirmed on YugabyteDB."
		return finding
	}
	old, exists := option(server.Options, extensions)
	value := strings.Join(added, ",")
	if strings.TrimSpace(old) != "" {
		value = old + "," + value
	}
	finding.Cost = effects[extensions].cost
	finding.Changes = []templates.Change{templates.ForeignOptions{
		Server: server.Name, Extensions: added,
		Options: []templates.ForeignOption{{Name: extensions, Value: value, Exists: exists, Old: old}},
	}}
	return finding
}
