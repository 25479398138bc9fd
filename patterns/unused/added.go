package unused

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/patterns/pattern"
)

// added gives advice for each index that the branch has added, and that no statement of the workload can use.
func (f finder) added() (findings []pattern.Finding) {
	for _, index := range f.Added {
		table, key := index.Table, foreignKeyOf(index)
		mentions := func(s sqltext.Statement) bool {
			return strings.Contains(strings.ToLower(s.Text), strings.ToLower(table.Root().Name.Name))
		}
		_, counted := f.Stats[table.Name].Indexes[index.Name]
		if counted || table.Index(index.Name) != index || !f.onlyForSpeed(index) || len(table.Heirs) > 0 ||
			len(f.users(index)) > 0 || slices.ContainsFunc(f.Unread, mentions) ||
			key != nil && f.losesKeys(key.References, map[*catalog.Table]bool{}) {
			continue
		}
		finding := pattern.Finding{
			Table: table.Name, Place: index.Position, Subject: "added " + index.Name,
			Message: fmt.Sprintf("No query uses the new index %s on %s", index.Name, table.Name),
			Reason: "No statement of the workload filters, joins or sorts in a way that it serves, and it slows " +
				"writes. Remove it, or add the query that needs it to the workload.",
		}
		if key != nil {
			finding.Reason += fmt.Sprintf(" It would serve the checks of %s, but the workload deletes no row that "+
				"this key refers to.", key.Name)
		}
		findings = append(findings, finding)
	}
	return findings
}

// losesKeys reports whether the workload may delete a table's rows or change their keys, also through cascades.
func (f finder) losesKeys(table *catalog.Table, seen map[*catalog.Table]bool) bool {
	if table == nil || seen[table] {
		return false
	}
	seen[table] = true
	isKey := func(column string) bool {
		return slices.ContainsFunc(table.Indexes, func(i *catalog.Index) bool { return i.Unique && i.HasKey(column) })
	}
	removes := func(u use) bool {
		return u.Action == access.Delete || u.Action == access.Update && slices.ContainsFunc(u.Writes, isKey)
	}
	return slices.ContainsFunc(f.uses[table.Root()], removes) ||
		slices.ContainsFunc(table.Constraints, func(c *catalog.Constraint) bool {
			return c.OnDelete == "cascade" && f.losesKeys(c.References, seen)
		})
}
