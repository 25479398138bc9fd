package index

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

var (
	word = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	// keyword matches a call such as COALESCE, whose capitals would make an index name need quotes.
	keyword = regexp.MustCompile(`\b[A-Z]+\(`)
)

// Build returns the online build of an index. It names the index unless the spec does.
func Build(in *pattern.Input, table *catalog.Table, spec templates.Index) templates.Change {
	return onlineBuild(in, table, spec)
}

// Covers reports whether one of the table's indexes already does the job of a plain B-tree or LSM index.
func Covers(in *pattern.Input, table *catalog.Table, spec templates.Index) bool {
	wanted := &catalog.Index{Table: table, Method: spec.Method, Include: spec.Include, Unique: spec.Unique}
	for _, k := range spec.Keys {
		wanted.Keys = append(wanted.Keys, catalog.IndexKey{Column: k.Column, Descending: k.Descending, NullsFirst: k.NullsFirst, Hash: k.Hash})
	}
	x := shapeOf(in, wanted)
	return slices.ContainsFunc(usableIndexes(in, table), func(existing *shape) bool { return existing.replaces(x) })
}

// MaxBytes is the most that a column's values can take in an index; huge for an unbounded one.
func MaxBytes(table *catalog.Table, column string) int {
	return profileOfType(&table.Column(column).Type).maxBytes
}

func onlineBuild(in *pattern.Input, table *catalog.Table, spec templates.Index) templates.BuildIndex {
	spec.Table, spec.Yugabyte = table.Name, in.Yugabyte
	if spec.Name == "" {
		spec = namedOn(in, table, spec)
	}
	change := templates.BuildIndex{Index: spec}
	if table.PartitionKey != nil && !table.HasForeignPart() {
		addPartitions(in, &change, table, spec)
		return change
	}
	// Heirs do not inherit indexes, and a parent index over a foreign partition can never become valid.
	for _, leaf := range localLeaves(table) {
		if leaf == table {
			change.Leaves = append(change.Leaves, spec)
		} else {
			change.Leaves = append(change.Leaves, namedOn(in, leaf, spec))
		}
	}
	return change
}

func addPartitions(in *pattern.Input, change *templates.BuildIndex, table *catalog.Table, spec templates.Index) {
	if table.PartitionKey == nil {
		change.Leaves = append(change.Leaves, spec)
		return
	}
	change.Parents = append(change.Parents, spec)
	for _, partition := range table.Partitions {
		child := namedOn(in, partition, spec)
		addPartitions(in, change, partition, child)
		change.Attachments = append(change.Attachments, templates.Attachment{Parent: spec.QualifiedName(), Child: child.QualifiedName()})
	}
}

// namedOn returns the index on a table, under a free name.
func namedOn(in *pattern.Input, table *catalog.Table, spec templates.Index) templates.Index {
	var columns []string
	for _, k := range spec.Keys {
		if k.Column != "" {
			columns = append(columns, k.Column)
		} else {
			columns = append(columns, word.FindAllString(keyword.ReplaceAllStringFunc(k.Expression, strings.ToLower), 3)...)
		}
	}
	if strings.HasSuffix(spec.Keys[0].Opclass, trigramOps) {
		columns = append(columns, "trgm")
	}
	if spec.Predicate != "" {
		columns = append(columns, "partial")
	}
	spec.Table = table.Name
	spec.Name = in.Claim(table, in.Settings.Naming.IndexName(table.Name.Name, columns...)).Name
	return spec
}
