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
		wider := t.missing(keys, slices.Concat(include, r.Reads))
		if r.Action == access.Read && t.canInclude(wider) {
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
		b.cost += " A range is read from every bucket. A query for the first rows in order must merge the buckets: " +
			"by its rewrite, or unchanged on v2025.2.1 and later with merge scans turned on."
		for i, s := range b.queries {
			if parts, ok := topn.Of(s.Query); ok && parts.Order[0].Column == leading {
				nullable := !t.Column(leading).NotNull && !(&read{Access: s.Query.Accesses[0]}).excludesNulls(leading)
				b.queries[i].RewriteFrom = templates.MergeBuckets{Query: parts, Bucket: bucket, Nullable: nullable}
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

// stores reports whether an index holds all of the columns, as keys or in INCLUDE.
func (t *table) stores(index *catalog.Index, columns []string) bool {
	return !slices.ContainsFunc(t.missing(index.Keys, columns), func(column string) bool {
		return !slices.Contains(index.Include, column)
	})
}

func (t *table) hasBucketIndex(column string) bool {
	onColumn := func(index *catalog.Index) bool {
		keys := index.UnbucketedKeys()
		return len(keys) < len(index.Keys) && keys[0].Column == column
	}
	return slices.Contains(t.bucketed, column) || slices.ContainsFunc(t.secondaryIndexes(), onColumn)
}

// hotIndexFindings replaces the indexes that take every insert on one tablet. It also gives a bucket index to
// the reads that would otherwise get such an index.
func (t *table) hotIndexFindings() []pattern.Finding {
	if !t.insertsAreHeavy() {
		return nil
	}
	var findings []pattern.Finding
	for _, hot := range t.secondaryIndexes() {
		if t.isHot(hot.Keys) {
			findings = append(findings, t.replaceHotIndex(hot)...)
		}
	}
	for _, column := range t.Columns {
		scans := wanted(t.readsWhere(func(r *read) bool {
			return r.gainsFromOrder(column.Name) && t.key.fit(r) < backward && !t.indexServes(r, backward)
		}))
		keys := layout{ranged(column.Name, mostlyDescending(scans, column.Name, false))}
		if len(scans) == 0 || !t.isHot(keys) || t.hasBucketIndex(column.Name) {
			continue
		}
		reason := fmt.Sprintf("These reads need %s in order. It only grows, "+
			"so a plain index on it would take every insert on one tablet.", column.Name)
		finding := t.buildFinding(t.orderedIndex(keys, scans), "bucket "+column.Name, reason)
		finding.Benefit = scanMS * calls(scans)
		findings = append(findings, finding)
	}
	return findings
}

func (t *table) buildFinding(b built, subject, reason string) pattern.Finding {
	return pattern.Finding{
		Table: t.Name, Subject: subject, Title: "add " + b.name,
		Message: "Index " + t.Name.String() + " " + b.summary, Reason: reason, Cost: b.cost,
		Benefit: spreadMS * t.inserted, Queries: b.queries, Changes: []templates.Change{b.change},
	}
}

// replaceHotIndex replaces a hot index with a hashed or bucketed one, and then drops it.
func (t *table) replaceHotIndex(hot *catalog.Index) []pattern.Finding {
	keys := layout(hot.Keys)
	leading := keys[0].Column
	reason := fmt.Sprintf("Index %s is in %s order and %[2]s only grows, so every insert goes to its last tablet.",
		hot.Name, leading)
	users := t.readsWhere(func(r *read) bool { return keys.fit(r) > scanned })
	needsOrder := slices.ContainsFunc(users, func(r *read) bool { return !r.pins(leading) })
	replacement := t.replacementFor(hot, needsOrder)
	unused := replacement == "" && len(wanted(users)) == 0
	if hot.Unique || hot.ReplicaIdentity || slices.Contains(keys.columns(), "") || unused {
		return []pattern.Finding{{
			Table: t.Name, Subject: "hot " + hot.Name, Reason: reason, Queries: served(nil, t.inserts...),
			Message: fmt.Sprintf("Index %s on %s is a hot tablet: hash %s, or bucket it if anything needs its order",
				hot.Name, t.Name, leading),
		}}
	}
	var findings []pattern.Finding
	if replacement == "" {
		// One bucket index for a column is enough, though it may not hold all that this one does.
		if needsOrder && t.hasBucketIndex(leading) {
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
		Benefit: spreadMS * t.inserted, Queries: served(nil, t.inserts...),
		Hazards: []pattern.Hazard{pattern.DropsIndex},
		Changes: []templates.Change{templates.DropIndex{
			ExistingIndex: t.relation().Existing(hot),
			Replacement:   catalog.Name{Schema: t.Name.Schema, Name: replacement},
		}},
	})
}

// replacementFor names an index that holds all that a hot one does and spreads its inserts, or is empty.
func (t *table) replacementFor(hot *catalog.Index, needsOrder bool) string {
	keys := layout(hot.Keys)
	for _, other := range t.secondaryIndexes() {
		spread := layout(other.UnbucketedKeys())
		bucketed := len(spread) < len(other.Keys)
		if (bucketed || !needsOrder && spread.hashed() == 1) && t.stores(other, hot.Include) &&
			len(spread) >= len(keys) && slices.Equal(spread[:len(keys)].columns(), keys.columns()) {
			return other.Name
		}
	}
	if len(keys) == 1 && t.covering.name != "" && t.covering.column == keys[0].Column && len(hot.Include) == 0 {
		return t.covering.name
	}
	return ""
}
