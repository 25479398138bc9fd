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
	// fetchMS is saved on each row that is not fetched, and reorderMS on each that is fetched in
	// order: the time differs far less than the blocks do.
	fetchMS, reorderMS = 0.005, 0.001
)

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
		if !t.followsInserts(by.Column) || !r.sweeps(by.Column) || by.Descending == t.key[0].Descending || t.covered(r, by.Column) {
			return false
		}
		if first.Column == "" {
			first = by
		}
		return by.Column == first.Column
	}))
}

func (t *table) covered(r *read, leading string) bool {
	return slices.ContainsFunc(t.secondaryIndexes(), func(index *catalog.Index) bool {
		keys := layout(index.UnbucketedKeys())
		return keys[0].Column == leading && !keys[0].Hash &&
			!slices.ContainsFunc(t.missing(keys, r.Reads), func(column string) bool { return !slices.Contains(index.Include, column) })
	})
}

func scannedRows(scans []*read) (rows float64) {
	for _, r := range scans {
		rows += r.limit() * r.query.Calls
	}
	return rows
}

func (t *table) scatterReason(scans []*read) string {
	return fmt.Sprintf("These scans take many rows in %s order through an index, and fetch each from a table that is stored the other way round, by %s. "+
		"That reads about two blocks a row; the time suffers far less than the block count.", scans[0].order()[0].Column, t.key[0].Column)
}

// coverScans is the safest remedy: an index that holds all that the scans read.
func (t *table) coverScans(scans []*read) []pattern.Finding {
	if len(scans) == 0 {
		return nil
	}
	var keys layout
	for _, by := range scans[0].order() {
		if by.Column == "" || !t.typeOf(by.Column).KeyableOnYugabyte() {
			break
		}
		keys = append(keys, catalog.IndexKey{Column: by.Column, Descending: by.Descending, NullsFirst: by.NullsFirst})
	}
	var columns []string
	for _, r := range scans {
		columns = append(columns, r.Reads...)
	}
	include := t.missing(keys, columns)
	if !t.canInclude(include) {
		return []pattern.Finding{{
			Table: t.Name, Subject: "cover", Reason: t.scatterReason(scans), Queries: served(scans),
			Message: fmt.Sprintf("An index on %s %s INCLUDE (%s) would end the row fetches, but those columns can be too large to copy: bound them, or read fewer",
				t.Name, keys, strings.Join(include, ", ")),
		}}
	}
	b := t.orderedIndex(keys, scans, include...)
	if t.isHot(keys) {
		t.covering.name, t.covering.column = b.name, keys[0].Column
	}
	finding := t.buildFinding(b, "cover", t.scatterReason(scans)+" This index holds every column that they read, so they fetch nothing. It is the safest remedy.")
	finding.Benefit = fetchMS * scannedRows(scans)
	return []pattern.Finding{finding}
}

// matchScans is the second remedy: the key in the scans' order.
func (t *table) matchScans(scans []*read) *choice {
	descending, leading := !t.key[0].Descending, t.key[0].Column
	// Reads that follow the present order would be turned into the same kind of scan.
	along := t.readsWhere(func(r *read) bool {
		order := r.order()
		return len(order) > 0 && order[0].Descending != descending && r.sweeps(order[0].Column) && (order[0].Column == leading || t.followsInserts(order[0].Column))
	})
	if scannedRows(along) >= scannedRows(scans) || calls(along) > calls(scans)*largeScan {
		return nil
	}
	return &choice{
		key: t.key.ordering(descending), helped: scans, benefit: reorderMS * scannedRows(scans),
		reason: t.scatterReason(scans) + " With the key in matching order, each row lies next to the last. This is an alternative to a covering index, and copies no columns.",
	}
}

// boundScans is the third remedy, as advice: find the range of keys first, then read that in one pass.
func (t *table) boundScans(scans []*read) pattern.Finding {
	leading, time := t.key[0].Column, scans[0].order()[0].Column
	queries := served(scans)
	for i, s := range queries {
		if parts, ok := topn.Of(s.Query); ok {
			queries[i].RewriteFrom = templates.BoundKeyRange{Query: parts, Key: leading}
		}
	}
	return pattern.Finding{
		Table: t.Name, Subject: "bound", Queries: queries,
		Message: fmt.Sprintf("Leave %s as it is, and have the query find the range of %s first", t.Name, leading),
		Reason: t.scatterReason(scans) + fmt.Sprintf(" The range comes from the very rows that are wanted, so none is lost where %s and %s disagree: the range just gets wider.",
			leading, time),
		Cost: fmt.Sprintf("The index on %s must INCLUDE %s, or finding the range fetches the rows after all.", time, leading),
	}
}
