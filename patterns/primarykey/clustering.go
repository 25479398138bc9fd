package primarykey

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/topn"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	// largeScan is the LIMIT from which the order of row fetches matters.
	largeScan = 1000
	// fetchMS is saved on each row that is not fetched, and reorderMS on each that is fetched in key order.
	fetchMS, reorderMS = 0.005, 0.001
)

// The subjects of two remedies for scattered scans. The third is a change of key.
const coverSubject, boundSubject = "cover", "bound"

// limit is how many rows a read takes, going by its sample values where the limit is a parameter.
func (r *read) limit() float64 {
	if r.Block == nil || r.Block.Limit == nil || r.Block.Aggregates {
		return 0
	}
	text := r.Block.Limit.Text
	if n := r.Block.Limit.Parameter; n > 0 && len(r.query.Args) > 0 && n <= len(r.query.Args[0]) {
		text = r.query.Args[0][n-1]
	}
	rows, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return rows
}

// scatteredScans returns the large scans by time that fetch their rows against the order of
// a sequence key. Each fetch then seeks afresh, where the matching order would read on.
func (t *table) scatteredScans() []*read {
	if t.key == nil || t.key.hashed() > 0 || !t.isSequence(t.key[0].Column) {
		return nil
	}
	var first access.SortKey
	return wanted(t.readsWhere(func(r *read) bool {
		order := r.order()
		if len(order) == 0 || r.limit() < largeScan || r.Action != access.Read || r.Locks {
			return false
		}
		by := order[0]
		if !t.followsInserts(by.Column) || !r.scansInOrder(by.Column) || by.Descending == t.key[0].Descending ||
			t.hasOrderedIndex(by.Column, r.Reads) {
			return false
		}
		if first.Column == "" {
			first = by
		}
		return by.Column == first.Column
	}))
}

// hasOrderedIndex reports whether an index is ordered by one column and holds some others.
func (t *table) hasOrderedIndex(leading string, columns []string) bool {
	return slices.ContainsFunc(t.secondaryIndexes(), func(index *catalog.Index) bool {
		first := index.UnbucketedKeys()[0]
		return first.Column == leading && !first.Hash && t.stores(index, columns)
	})
}

func scannedRows(scans []*read) (rows float64) {
	for _, r := range scans {
		rows += r.limit() * r.query.Calls
	}
	return rows
}

func (t *table) scatterReason(scans []*read) string {
	return fmt.Sprintf("These scans take many rows in %s order through an index, and fetch each from a table "+
		"that is stored in the opposite order of %s. That reads about two blocks for each row.",
		scans[0].order()[0].Column, t.key[0].Column)
}

// sortKeys returns the index keys that give a read its order.
func (t *table) sortKeys(r *read) layout {
	var keys layout
	for _, by := range r.order() {
		if by.Column == "" || !t.typeOf(by.Column).KeyableOnYugabyte() {
			break
		}
		keys = append(keys, catalog.IndexKey{Column: by.Column, Descending: by.Descending, NullsFirst: by.NullsFirst})
	}
	return keys
}

// coverScans is the safest remedy: an index that holds all that the scans read.
func (t *table) coverScans(scans []*read) []pattern.Finding {
	if len(scans) == 0 {
		return nil
	}
	keys := t.sortKeys(scans[0])
	var columns []string
	for _, r := range scans {
		columns = append(columns, r.Reads...)
	}
	include := t.missing(keys, columns)
	if !t.canInclude(include) {
		return []pattern.Finding{{
			Table: t.Name, Subject: coverSubject, Reason: t.scatterReason(scans), Queries: served(scans),
			Message: fmt.Sprintf("An index on %s %s INCLUDE (%s) would end the row fetches, "+
				"but those columns can be too large to copy: limit their length, or read fewer",
				t.Name, keys, strings.Join(include, ", ")),
		}}
	}
	b := t.orderedIndex(keys, scans, include...)
	if t.isHot(keys) {
		t.covering.name, t.covering.column = b.name, keys[0].Column
	}
	finding := t.buildFinding(b, coverSubject,
		t.scatterReason(scans)+" This index holds every column that they read, so they fetch nothing. "+
			"It is the safest remedy.")
	finding.Benefit = fetchMS * scannedRows(scans)
	return []pattern.Finding{finding}
}

// matchScans is the second remedy: the key in the scans' order.
func (t *table) matchScans(scans []*read) *choice {
	descending, leading := !t.key[0].Descending, t.key[0].Column
	// Reads that follow the present order would be turned into the same kind of scan.
	along := t.readsWhere(func(r *read) bool {
		order := r.order()
		return len(order) > 0 && order[0].Descending != descending && r.scansInOrder(order[0].Column) &&
			(order[0].Column == leading || t.followsInserts(order[0].Column))
	})
	if scannedRows(along) >= scannedRows(scans) || calls(along) > calls(scans)*largeScan {
		return nil
	}
	return &choice{
		key: t.key.ordering(descending), helped: scans, benefit: reorderMS * scannedRows(scans),
		insteadOf: []string{coverSubject, boundSubject},
		reason: t.scatterReason(scans) +
			" With the key in matching order, each row lies next to the last, and no index needs to copy columns.",
	}
}

// boundScans is the third remedy: a rewrite that finds the range of keys first, and then reads it in one pass.
// It needs an index that holds the key, and builds one unless the covering index is on offer.
func (t *table) boundScans(scans []*read, covered bool) pattern.Finding {
	leading, keys := t.key[0].Column, t.sortKeys(scans[0])
	finding := pattern.Finding{
		Table: t.Name, Subject: boundSubject, Queries: served(scans),
		Message: fmt.Sprintf("Keep the key of %s, and have the query find the range of %s first", t.Name, leading),
		Reason: t.scatterReason(scans) + fmt.Sprintf(" The range comes from the wanted rows themselves, so no row is "+
			"lost where %s and %s disagree: the range just gets wider.", leading, keys[0].Column),
	}
	var filtered []string
	for i, s := range finding.Queries {
		if parts, ok := topn.Of(s.Query); ok {
			finding.Queries[i].RewriteFrom = templates.BoundKeyRange{Query: parts, Key: leading}
			filtered = append(filtered, leading)
			for _, condition := range s.Query.Accesses[0].Conditions {
				filtered = append(filtered, condition.Operand.Column)
			}
		}
	}
	include := t.missing(keys, filtered)
	switch {
	case t.hasOrderedIndex(keys[0].Column, append(filtered, leading)):
	case covered:
		finding.Cost = fmt.Sprintf("Use this in place of the covering index if that is too large. "+
			"It needs only an index on %s that includes %s.", keys[0].Column, leading)
	case len(filtered) == 0 || t.isHot(keys) || !t.canInclude(include):
		finding.Cost = fmt.Sprintf("It needs an index on %s that includes %s.", keys[0].Column, leading)
	default:
		b := t.orderedIndex(keys, nil, include...)
		finding.Title, finding.Changes = "add "+b.name, []templates.Change{b.change}
		finding.Cost = fmt.Sprintf("An index on %s finds the range. %s", b.summary, b.cost)
	}
	return finding
}
