package primarykey

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/topn"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	defaultBuckets = 4
	// maxIncluded and maxIncludedBytes bound what an index copies from the table.
	maxIncluded, maxIncludedBytes = 12, 2000
)

// built is an index that a finding builds.
type built struct {
	change  templates.Change
	name    string
	summary string
	cost    string
	queries []pattern.Served
}

// orderedIndex builds an index that gives reads the order of a layout. Where that would be a
// hot tablet, the index is cut into buckets.
func (t *table) orderedIndex(keys layout, reads []*read, include ...string) built {
	for _, r := range reads {
		if wider := t.missing(keys, append(slices.Clone(include), r.Reads...)); r.Action == access.Read && t.canInclude(wider) {
			include = wider
		}
	}
	leading := keys[0].Column
	spec := templates.Index{Keys: keys.spec(), Include: t.missing(keys, include)}
	b := built{summary: keys.String(), queries: served(reads), cost: "Each insert writes one more index entry."}
	if len(spec.Include) > 0 {
		b.summary += " INCLUDE (" + strings.Join(spec.Include, ", ") + ")"
	}
	columns := keys.columns()
	if t.isHot(keys) {
		buckets := cmp.Or(t.in.Settings.PrimaryKey.Buckets, defaultBuckets)
		bucket := templates.Bucket{Column: leading, Count: buckets}
		spec.Keys, spec.Buckets = append([]templates.IndexKey{{Expression: bucket.SQL()}}, spec.Keys...), buckets
		columns, t.bucketed = append(columns, "bucket"), append(t.bucketed, leading)
		b.summary += fmt.Sprintf(" in %d buckets", buckets)
		b.cost += " A range is read from every bucket. A query for the first rows in order must merge the buckets: by its rewrite, or unchanged on v2025.2.1 and later with merge scans turned on."
		for i, s := range b.queries {
			if parts, ok := topn.Of(s.Query); ok && parts.Order[0].Column == leading {
				b.queries[i].RewriteFrom = templates.MergeBuckets{Query: parts, Bucket: bucket}
			}
		}
	}
	spec.Name = t.in.Claim(t.Table, t.in.Settings.Naming.IndexName(t.Name.Name, columns...)).Name
	b.name, b.change = spec.Name, t.in.BuildIndex(t.Table, spec)
	return b
}

// missing returns, in table order, those of the columns that are not keys.
func (t *table) missing(keys layout, columns []string) []string {
	var missing []string
	for _, column := range t.Columns {
		if slices.Contains(columns, column.Name) && !keys.has(column.Name) {
			missing = append(missing, column.Name)
		}
	}
	return missing
}

func (t *table) canInclude(columns []string) bool {
	bytes := 0
	for _, column := range columns {
		bytes += pattern.MaxBytes(&t.Column(column).Type)
	}
	return len(columns) <= maxIncluded && bytes <= maxIncludedBytes
}

func (t *table) bucketIndex(column string) *catalog.Index {
	for _, index := range t.secondaryIndexes() {
		if keys := index.UnbucketedKeys(); len(keys) < len(index.Keys) && keys[0].Column == column {
			return index
		}
	}
	return nil
}

// coolIndexes finds the indexes that take every insert on one tablet, and the reads that would call for one.
func (t *table) coolIndexes() []pattern.Finding {
	if !t.insertsAreHeavy() {
		return nil
	}
	var findings []pattern.Finding
	for _, hot := range t.secondaryIndexes() {
		if t.isHot(hot.Keys) {
			findings = append(findings, t.coolIndex(hot)...)
		}
	}
	for _, column := range t.Columns {
		sweeps := wanted(t.readsWhere(func(r *read) bool {
			return r.sweeps(column.Name) && t.key.fit(r) < backward && !t.indexServes(r, backward)
		}))
		keys := layout{ranged(column.Name, mostlyDescending(sweeps, column.Name, false))}
		if len(sweeps) == 0 || !t.isHot(keys) || slices.Contains(t.bucketed, column.Name) || t.bucketIndex(column.Name) != nil {
			continue
		}
		finding := t.buildFinding(t.orderedIndex(keys, sweeps), "bucket "+column.Name, fmt.Sprintf(
			"These reads need %s in order. It only grows, so a plain index on it would take every insert on one tablet.", column.Name))
		finding.Benefit = scanMS * calls(sweeps)
		findings = append(findings, finding)
	}
	return findings
}

func (t *table) buildFinding(b built, subject, reason string) pattern.Finding {
	return pattern.Finding{
		Table: t.Name, Subject: subject, Title: "add " + b.name, Message: "Index " + t.Name.String() + " " + b.summary,
		Reason: reason, Cost: b.cost, Benefit: spreadMS * t.inserted, Queries: b.queries, Changes: []templates.Change{b.change},
	}
}

// coolIndex replaces a hot index with a hashed or bucketed one, and then drops it.
func (t *table) coolIndex(hot *catalog.Index) []pattern.Finding {
	keys := layout(hot.Keys)
	leading := keys[0].Column
	reason := fmt.Sprintf("Index %s is in %s order and %s only grows, so every insert goes to its last tablet.", hot.Name, leading, leading)
	users := t.readsWhere(func(r *read) bool { return keys.fit(r) > scanned })
	needsOrder := slices.ContainsFunc(users, func(r *read) bool { return !r.pins(leading) })
	replacement := t.replacementFor(hot, needsOrder)
	if hot.Unique || hot.ReplicaIdentity || slices.Contains(keys.columns(), "") || replacement == "" && len(wanted(users)) == 0 {
		return []pattern.Finding{{
			Table: t.Name, Subject: "hot " + hot.Name, Reason: reason, Queries: served(nil, t.inserts...),
			Message: fmt.Sprintf("Index %s on %s is a hot tablet: hash %s, or bucket it if anything needs its order", hot.Name, t.Name, leading),
		}}
	}
	var findings []pattern.Finding
	if replacement == "" {
		// One bucket index for a column is enough, though it may not hold all that this one does.
		if needsOrder && (slices.Contains(t.bucketed, leading) || t.bucketIndex(leading) != nil) {
			return nil
		}
		if !needsOrder {
			keys = keys.hashing(1)
		}
		b := t.orderedIndex(keys, users, hot.Include...)
		b.queries = mergeServed(served(nil, t.inserts...), b.queries)
		findings, replacement = append(findings, t.buildFinding(b, "replace "+hot.Name, reason)), b.name
	}
	if len(t.Doubts) > 0 || t.PartitionKey != nil {
		return findings
	}
	return append(findings, pattern.Finding{
		Table: t.Name, Subject: "drop " + hot.Name, Title: "drop " + hot.Name,
		Message: fmt.Sprintf("Drop the hot index %s on %s, which %s replaces", hot.Name, t.Name, replacement),
		Reason:  reason, Cost: "Deploy the rewrites that come with the replacement first. Down builds the index again.",
		Benefit: spreadMS * t.inserted, Hazards: []pattern.Hazard{pattern.DropsIndex}, Queries: served(nil, t.inserts...),
		Changes: []templates.Change{templates.DropIndex{
			ExistingIndex: templates.ExistingIndex{Index: hot, Yugabyte: true}, Replacement: catalog.Name{Schema: t.Name.Schema, Name: replacement},
		}},
	})
}

// replacementFor names an index that holds all that a hot one does and spreads its inserts, or is empty.
func (t *table) replacementFor(hot *catalog.Index, needsOrder bool) string {
	keys := layout(hot.Keys)
	for _, other := range t.secondaryIndexes() {
		cool := layout(other.UnbucketedKeys())
		bucketed := len(cool) < len(other.Keys)
		if (bucketed || !needsOrder && cool.hashed() == 1) && len(cool) >= len(keys) && slices.Equal(cool[:len(keys)].columns(), keys.columns()) &&
			!slices.ContainsFunc(t.missing(cool, hot.Include), func(column string) bool { return !slices.Contains(other.Include, column) }) {
			return other.Name
		}
	}
	if len(keys) == 1 && t.covering.name != "" && t.covering.column == keys[0].Column && len(hot.Include) == 0 {
		return t.covering.name
	}
	return ""
}
