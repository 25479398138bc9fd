package replay_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
)

func line(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func when(condition bool, word string) string {
	if condition {
		return word
	}
	return ""
}

// facts describes a catalog as testdata/facts.sql describes the server's.
func facts(schema *catalog.Catalog) []string {
	var lines []string
	for _, sequence := range schema.Sequences() {
		lines = append(lines, line("sequence", sequence.Name.String()))
	}
	for _, table := range schema.Tables() {
		name := table.Name.String()
		lines = append(lines, relationFact(table))
		for i, c := range table.Columns {
			lines = append(lines, line("column", name, strconv.Itoa(i+1), c.Name,
				when(table.Query == nil, typeFact(schema, c.Type)), when(c.NotNull, "not-null"),
				when(c.Generated != nil, "generated"), when(c.Default != nil, "default"), when(table.PartitionOf == nil,
					c.Identity)))
		}
		for _, constraint := range table.Constraints {
			lines = append(lines, constraintFact(constraint))
		}
		for _, index := range table.Indexes {
			lines = append(lines, indexFact(index))
		}
		for _, trigger := range table.Triggers {
			lines = append(lines, line("trigger", name, trigger.Name))
		}
		for _, policy := range table.Policies {
			lines = append(lines, line("policy", name, policy.Name))
		}
		for _, grant := range table.Grants {
			if grant.Role != cmp.Or(table.Owner, "postgres") {
				lines = append(lines,
					line("grant", name, grant.Role, grant.Privilege, strings.Join(grant.Columns, ",")))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func typeFact(schema *catalog.Catalog, typ catalog.Type) string {
	if _, name, qualified := strings.Cut(typ.SQL, "."); qualified && typ.Defined == nil &&
		schema.Table(catalog.Name{Name: typ.Base}) == nil {
		return name
	}
	return typ.SQL
}

func relationFact(table *catalog.Table) string {
	kind := map[catalog.Kind]string{
		catalog.PlainTable: "r", catalog.View: "v", catalog.MaterializedView: "m", catalog.ForeignTable: "f",
	}[table.Kind]
	var parents []string
	for _, parent := range append(slices.Clone(table.Inherits), table.PartitionOf) {
		if parent != nil {
			parents = append(parents, parent.Name.String())
		}
	}
	slices.Sort(parents)
	return line("relation", table.Name.String(), cmp.Or(when(table.PartitionKey != nil, "p"), kind),
		when(table.RowSecurity, "rls"),
		when(parents != nil, "under"), strings.Join(parents, ","))
}

func constraintFact(c *catalog.Constraint) string {
	codes := map[string]string{"no action": "a", "restrict": "r", "cascade": "c", "set null": "n", "set default": "d"}
	kind, columns, target := cmp.Or(when(c.Kind == catalog.Exclusion, "x"),
		string(c.Kind[0])), slices.Clone(c.Columns), ""
	if c.Kind == catalog.Check {
		slices.Sort(columns)
	}
	if c.References != nil {
		target = c.References.Name.String()
	}
	return line("constraint", c.Table.Name.String(), c.Name, kind, strings.Join(columns, ","), target,
		strings.Join(c.ReferencedColumns, ","),
		codes[c.OnDelete]+codes[c.OnUpdate], when(c.Deferrable, "deferrable"), when(c.InitiallyDeferred,
			"deferred"), when(c.NotValid, "not-valid"))
}

func indexFact(index *catalog.Index) string {
	var keys []string
	for _, key := range index.Keys {
		keys = append(keys, cmp.Or(key.Column, "()")+when(key.Hash, ":hash")+when(key.Descending,
			":desc")+when(key.NullsFirst, ":nulls-first"))
	}
	for _, column := range index.Include {
		keys = append(keys, "+"+column)
	}
	parent := ""
	if index.Parent != nil {
		parent = "under " + index.Parent.Name
	}
	return line("index", index.Table.Name.String(), index.Name, index.Method, when(index.Unique, "unique"),
		strings.Join(keys, ","),
		when(index.Predicate != nil, "partial"), when(index.Invalid, "invalid"), when(index.ReplicaIdentity,
			"identity"), parent)
}
