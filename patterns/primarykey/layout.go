package primarykey

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/templates"
)

// layout is the key columns of a primary key or index, each with its HASH, ASC or DESC.
type layout []catalog.IndexKey

func ranged(column string, descending bool) catalog.IndexKey {
	return catalog.IndexKey{Column: column, Descending: descending, NullsFirst: descending}
}

func (l layout) columns() []string {
	columns := make([]string, len(l))
	for i, key := range l {
		columns[i] = key.Column
	}
	return columns
}

func (l layout) has(column string) bool { return slices.Contains(l.columns(), column) }

func (l layout) hashed() int { return (&catalog.Index{Keys: l}).HashColumns() }

// hashing returns the layout with so many leading columns hashed, and the others in range order.
func (l layout) hashing(count int) layout {
	l = slices.Clone(l)
	for i := range l {
		if l[i].Hash = i < count; l[i].Hash {
			l[i].Descending, l[i].NullsFirst = false, false
		}
	}
	return l
}

// ordering returns the layout range-sharded, with its first column in the given direction.
func (l layout) ordering(descending bool) layout {
	l = l.hashing(0)
	l[0] = ranged(l[0].Column, descending)
	return l
}

func (l layout) equal(other layout) bool {
	return slices.EqualFunc(l, other, func(a, b catalog.IndexKey) bool {
		return a.Column == b.Column && a.Hash == b.Hash && a.Descending == b.Descending
	})
}

// String is the layout for people to read.
func (l layout) String() string {
	hashed, columns := l.hashed(), l.columns()
	var parts []string
	if group := strings.Join(columns[:hashed], ", "); hashed == 1 {
		parts = append(parts, group+" HASH")
	} else if hashed > 1 {
		parts = append(parts, "("+group+") HASH")
	}
	for _, key := range l[hashed:] {
		direction := " ASC"
		if key.Descending {
			direction = " DESC"
		}
		parts = append(parts, key.Column+direction)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (l layout) spec() []templates.IndexKey {
	return templates.ExistingIndex{Index: &catalog.Index{Keys: l, Table: &catalog.Table{}}}.Spec().Keys
}

// fit is how well a layout serves a read; more is better.
type fit int

const (
	// scanned: the read cannot use the layout.
	scanned fit = iota
	// narrowed: it finds the rows of an entity, or of a range, and must filter or sort them.
	narrowed
	// backward: it finds just the wanted rows, by scanning backward.
	backward
	// exact: it finds just the wanted rows, in their order.
	exact
)

func (l layout) fit(r *read) fit {
	pinned := 0
	for pinned < len(l) && r.pins(l[pinned].Column) {
		pinned++
	}
	switch {
	case len(l) == 0 || pinned < l.hashed():
		return scanned
	case pinned == len(l):
		return exact
	}
	next := l[pinned]
	sorts, descending := r.sortsBy(next.Column)
	hasRange := func(c *catalog.Column) bool { return r.ranges(c.Name) }
	switch {
	case pinned == 0 && !r.scansInOrder(next.Column) && !r.ranges(next.Column):
		return scanned
	case sorts && descending != next.Descending:
		return backward
	case sorts || r.ranges(next.Column) && len(r.order()) == 0:
		return exact
	case len(r.order()) == 0 && !slices.ContainsFunc(r.Table.Columns, hasRange):
		return exact
	}
	return narrowed
}

// compare returns the reads that a new layout serves better than the present key, and those
// that it no longer serves and no index does.
func (t *table) compare(proposed layout) (helped, lost []*read) {
	for _, r := range t.reads {
		before, after := t.key.fit(r), proposed.fit(r)
		if after > before && proposed.limits(r) {
			helped = append(helped, r)
		} else if after < min(before, backward) && (t.key.limits(r) || r.ranges(t.key[0].Column)) &&
			!t.indexServes(r, min(before, backward)) {
			lost = append(lost, r)
		}
	}
	return wanted(helped), lost
}

// limits holds when the layout's first column lets a read skip rows.
func (l layout) limits(r *read) bool { return r.pins(l[0].Column) || r.gainsFromOrder(l[0].Column) }

func (t *table) indexServes(r *read, least fit) bool {
	return slices.ContainsFunc(t.secondaryIndexes(), func(index *catalog.Index) bool {
		return layout(index.UnbucketedKeys()).fit(r) >= least
	})
}

// secondaryIndexes returns the ordinary indexes over all rows, other than the primary key.
func (t *table) secondaryIndexes() []*catalog.Index {
	return slices.DeleteFunc(slices.Clone(t.Indexes), func(index *catalog.Index) bool {
		return index.Method != "btree" || index.Predicate != nil || index.Invalid ||
			index.Constraint != nil && index.Constraint.Kind == catalog.PrimaryKey
	})
}
