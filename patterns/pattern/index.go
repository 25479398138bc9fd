package pattern

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/quote"
	"schemagen/templates"
)

var (
	word = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	// keyword matches a call such as COALESCE, whose capitals would make an index name need quotes.
	keyword = regexp.MustCompile(`\b[A-Z]+\(`)
	// plannedStep matches the file name under which a step of this run is replayed.
	plannedStep = regexp.MustCompile(`-[0-9a-f]{8} step \d+$`)
)

// BuildIndex returns the change that builds an index online. It names the index unless the spec does.
func (in *Input) BuildIndex(table *catalog.Table, spec templates.Index) templates.BuildIndex {
	spec.Table, spec.Yugabyte = table.Name, in.Yugabyte
	if spec.Name == "" {
		spec = in.namedOn(table, spec)
	}
	spec.Tablespace = in.indexTablespace(table)
	change := templates.BuildIndex{Index: spec, Managed: in.Catalog.Managed(table)}
	// The planner does not use the statistics of a partial index.
	isExpression := func(key templates.IndexKey) bool { return key.Column == "" }
	if slices.ContainsFunc(spec.Keys, isExpression) && spec.Predicate == "" && in.HasHeap() && !in.NewDatabase {
		change.Analyze = tablesToAnalyze(table)
	}
	if change.Managed.ByTimescale() {
		return change
	}
	// YugabyteDB would put the index of each future partition where the parent's is, outside that partition's region.
	if in.Yugabyte && table.PartitionKey != nil && table.SpansTablespaces() && !spec.Unique {
		for _, partition := range table.Partitions {
			if partition.Kind != catalog.ForeignTable {
				spec.Name = ""
				change.Regions = append(change.Regions, in.BuildIndex(partition, spec))
			}
		}
		return change
	}
	if table.PartitionKey != nil && !table.HasForeignPart() {
		if in.Yugabyte {
			change.Tablespace = "" // The template looks up the tablespace of each partition that the files do not show.
		}
		change.RuntimePartitions = !in.NewDatabase && in.hasRuntimePartitions(table)
		in.addPartitions(&change, table, spec)
		return change
	}
	// Child tables do not inherit indexes, and a parent index over a foreign partition can never become valid.
	for _, leaf := range LocalLeaves(table) {
		if leaf == table {
			change.Leaves = append(change.Leaves, spec)
		} else {
			change.Leaves = append(change.Leaves, in.namedOn(leaf, spec))
		}
	}
	return change
}

// tablesToAnalyze returns the tables whose ANALYZE covers a table's local rows without sampling a foreign table.
func tablesToAnalyze(table *catalog.Table) []catalog.Name {
	if table.PartitionKey != nil && !table.HasForeignPart() {
		return []catalog.Name{table.Name}
	}
	var names []catalog.Name
	for _, leaf := range LocalLeaves(table) {
		if !leaf.HasForeignPart() {
			names = append(names, leaf.Name)
		}
	}
	return names
}

// hasRuntimePartitions reports whether the database is known to have partitions that the files do not show.
// Upkeep that this same run adds does not count, since its partitions are still empty when the index is built.
func (in *Input) hasRuntimePartitions(table *catalog.Table) bool {
	// The inserts would fail, unless a job that the files do not show makes partitions.
	if partitioning.RanOut(table, in.Now) && in.Sizes.Of(table).Inserts > 0 {
		return true
	}
	return slices.ContainsFunc(table.Family(), func(member *catalog.Table) bool {
		if member.PartitionKey == nil {
			return false
		}
		maker, made := in.PartitionMakers().Of(member)
		return len(member.Partitions) == 0 || made && (maker == nil || !plannedStep.MatchString(maker.Position.File))
	})
}

func (in *Input) addPartitions(change *templates.BuildIndex, table *catalog.Table, spec templates.Index) {
	if table.PartitionKey == nil {
		change.Leaves = append(change.Leaves, spec)
		return
	}
	change.Parents = append(change.Parents, spec)
	for _, partition := range table.Partitions {
		child := in.namedOn(partition, spec)
		in.addPartitions(change, partition, child)
		attachment := templates.Attachment{Parent: spec.QualifiedName(), Child: child.QualifiedName()}
		change.Attachments = append(change.Attachments, attachment)
	}
}

// indexTablespace keeps a new index in its table's tablespace. On PostgreSQL, a table whose indexes
// are all in one other tablespace gets the new one there too.
func (in *Input) indexTablespace(table *catalog.Table) string {
	// These place an index with its table by themselves, and Citus and tablegroups refuse the clause.
	if in.Catalog.Managed(table).Kind != "" || table.Tablegroup != "" {
		return ""
	}
	if !in.Yugabyte && len(table.Indexes) > 0 {
		shared := table.Indexes[0].Tablespace
		if !slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool { return index.Tablespace != shared }) {
			return cmp.Or(shared, table.Tablespace)
		}
	}
	return table.Tablespace
}

// namedOn returns the index on a table, under a free name.
func (in *Input) namedOn(table *catalog.Table, spec templates.Index) templates.Index {
	var columns []string
	for _, k := range spec.Keys {
		if k.Column != "" {
			columns = append(columns, k.Column)
		} else {
			expression := keyword.ReplaceAllStringFunc(k.Expression, strings.ToLower)
			columns = append(columns, word.FindAllString(expression, 3)...)
		}
	}
	if strings.HasSuffix(spec.Keys[0].Opclass, "gin_trgm_ops") {
		columns = append(columns, "trgm")
	}
	if spec.Predicate != "" {
		columns = append(columns, "partial")
	}
	spec.Table, spec.Tablespace = table.Name, in.indexTablespace(table)
	spec.Name = in.Claim(table, in.Settings.Naming.IndexName(table.Name.Name, columns...)).Name
	return spec
}

// ExtensionOpclass returns the SQL for one of an extension's operator classes.
func (in *Input) ExtensionOpclass(extension, opclass string) string {
	if installed := in.Catalog.Extension(extension); installed != nil && installed.Schema != "public" {
		return quote.Qualified(installed.Schema, opclass)
	}
	return opclass
}

// LocalLeaves returns the tables that store a table's rows on this server: itself, its children or its partitions.
func LocalLeaves(table *catalog.Table) []*catalog.Table {
	return slices.DeleteFunc(table.Family(), func(member *catalog.Table) bool {
		return member.PartitionKey != nil || member.Kind == catalog.ForeignTable
	})
}

// HasIndexOn reports whether every row of a table is in a B-tree or LSM index that starts with the spec's columns.
func HasIndexOn(table *catalog.Table, spec templates.Index) bool {
	same := func(key catalog.IndexKey, wanted templates.IndexKey) bool {
		return key.Column == wanted.Column && key.Hash == wanted.Hash && key.Opclass == "" && key.Collation == ""
	}
	serves := func(index *catalog.Index) bool {
		return index.Method == "btree" && index.Predicate == nil && !index.Invalid &&
			slices.EqualFunc(index.Keys[:min(len(index.Keys), len(spec.Keys))], spec.Keys, same)
	}
	lacks := func(partition *catalog.Table) bool { return !HasIndexOn(partition, spec) }
	return slices.ContainsFunc(table.Indexes, serves) ||
		len(table.Partitions) > 0 && !slices.ContainsFunc(table.Partitions, lacks)
}

// WithBuildHazards adds to a finding what its first unusual index build risks or costs.
func (f Finding) WithBuildHazards() Finding {
	for _, change := range f.Changes {
		build, _ := change.(templates.BuildIndex)
		if hazard, cost := buildRisk(build); cost != "" {
			if hazard != "" && !slices.Contains(f.Hazards, hazard) {
				f.Hazards = append(slices.Clip(f.Hazards), hazard)
			}
			f.Cost += " " + cost
			break
		}
	}
	return f
}

func buildRisk(build templates.BuildIndex) (hazard Hazard, cost string) {
	// A migration cannot index unknown partitions concurrently, since that takes a statement for each by name.
	const runtime = "The partitions of %s are made at run time, so a migration cannot index them concurrently. " +
		"First run the psql script in the migration's comment, which does. Otherwise %s."
	switch {
	case build.Managed.ByTimescale() && build.Managed.Unsure:
		return BlocksWrites, "The table may be a TimescaleDB hypertable. Only a plain build works either way, and " +
			"writes wait for it. If it is one, say so to get an online build: see Extensions in docs/schema.md."
	case build.Managed.ByTimescale() && build.Unique:
		return BlocksWrites, "TimescaleDB builds a unique index in one transaction, and writes wait for it."
	case build.Managed.ByTimescale():
		return "", "TimescaleDB builds it one chunk at a time, and writes to a chunk wait while that chunk is indexed."
	case len(build.Regions) > 0:
		for _, region := range build.Regions {
			if hazard, cost := buildRisk(region); hazard != "" {
				return hazard, cost
			}
		}
		return "", "Each partition's index is in that partition's tablespace. The parent gets none, since " +
			"YugabyteDB would copy it to new partitions in the wrong tablespace: index each new partition yourself."
	case build.RuntimePartitions && build.Yugabyte:
		return NeedsScript, fmt.Sprintf(runtime, build.Table,
			"the migration stops at the first partition that holds rows")
	case build.RuntimePartitions:
		return BlocksWrites, fmt.Sprintf(runtime, build.Table, "writes to the table wait for the whole build")
	}
	return "", ""
}

// DropIndex returns the finding with the held steps that drop an index, or as advice where that cannot be done online.
// The replacement may be nil.
func (in *Input) DropIndex(finding Finding, index, replacement *catalog.Index) Finding {
	table := index.Table
	finding.Table, finding.Place, finding.Title = table.Name, index.Position, "drop "+index.Name
	finding.Message = fmt.Sprintf("Drop %s on %s", index.Name, table.Name)
	switch {
	case table.PartitionKey != nil:
		finding.Reason += " A partitioned index cannot be dropped concurrently, " +
			"nor rebuilt online on partitions that are not in the files: drop it yourself, under a lock timeout."
		finding.Hazards = nil
	case in.Catalog.Managed(table).ByTimescale():
		finding.Reason += " TimescaleDB cannot drop or rebuild it concurrently: drop it yourself, under a lock timeout."
		finding.Hazards = nil
	default:
		change := templates.DropIndex{ExistingIndex: templates.ExistingIndex{Index: index, Yugabyte: in.Yugabyte}}
		if replacement != nil {
			change.Replacement = replacement.FullName()
		}
		finding.Cost, finding.Changes = "Down builds it again, concurrently.", []templates.Change{change}
		finding.Hazards = append([]Hazard{DropsIndex}, finding.Hazards...)
	}
	return finding
}
