package primarykey

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
)

// Estimated milliseconds saved for each call or row. They only rank findings.
const (
	scanMS     = 50
	backwardMS = 0.1
	spreadMS   = 0.02
)

// choice is a better primary key.
type choice struct {
	key    layout
	reason string
	// helped are the reads that it serves better, and lost those that will need an index.
	helped, lost []*read
	inserts      []*access.Query
	benefit      float64
	// insteadOf holds the subjects of the findings that this key makes needless.
	insteadOf []string
}

// chooseKey returns the layout that the workload calls for, or nil where the present one will do.
func (t *table) chooseKey() *choice {
	if series := t.seriesKey(); series != nil {
		return series
	}
	switch {
	case t.key == nil || !t.spreads():
		return nil
	case t.key.hashed() > 0:
		return t.unhashKey()
	}
	return t.hashKey()
}

func (t *table) propose(key layout, reason string, args ...any) *choice {
	c := &choice{key: key, reason: fmt.Sprintf(reason, args...)}
	c.helped, c.lost = t.compare(key)
	for _, r := range c.helped {
		if t.key.fit(r) == backward {
			c.benefit += backwardMS * r.query.Calls
		} else {
			c.benefit += scanMS * r.query.Calls
		}
	}
	if t.isHot(t.key) && !t.isHot(key) {
		c.inserts, c.benefit = t.inserts, c.benefit+spreadMS*t.inserted
	}
	return c
}

// isHot holds for a layout that sends every insert to one tablet.
func (t *table) isHot(l layout) bool {
	return len(l) > 0 && !l[0].Hash && t.insertsAreHeavy() && t.grows(l[0].Column)
}

// hashKey hashes a range key that nothing needs in order, or that is a hot tablet.
func (t *table) hashKey() *choice {
	leading := t.key[0].Column
	lookups := t.readsWhere(func(r *read) bool { return r.pins(leading) })
	group := t.hashGroup(t.key, lookups, 1)
	if group == 0 {
		return nil
	}
	if t.isHot(t.key) {
		return t.propose(t.key.hashing(group), "The key is in %[1]s order and %[1]s only grows, "+
			"so every insert goes to the last tablet. A hashed key spreads them over all.", leading)
	}
	c := t.propose(t.key.hashing(group), "Nothing ranges over or sorts by %s: it is only looked up by equality. "+
		"Hashed, the table is spread over all tablets from its first row.", leading)
	needsOrder := func(r *read) bool { return r.scansInOrder(leading) || r.ranges(leading) && !r.pins(leading) }
	if c.helped = wanted(lookups); len(c.helped) == 0 || slices.ContainsFunc(t.reads, needsOrder) {
		return nil
	}
	c.benefit = spreadMS * calls(c.helped)
	return c
}

// hashGroup returns how many leading columns to hash, or 0 if no group would spread the rows. It takes the least
// number asked for, and more while those have few values, but only columns that every read compares for equality.
func (t *table) hashGroup(key layout, reads []*read, least int) int {
	group, spread := 0, false
	for group < len(key) && (group < least || !spread) {
		column := key[group].Column
		if group > 0 && slices.ContainsFunc(reads, func(r *read) bool { return !r.pins(column) }) {
			break
		}
		group, spread = group+1, spread || !t.hasFewValues(column)
	}
	if !spread {
		return 0
	}
	return group
}

// unhashKey puts a hashed key in order, or fits its hash group to the columns that lookups give.
func (t *table) unhashKey() *choice {
	leading := t.key[0].Column
	if scans := wanted(t.readsWhere(func(r *read) bool { return r.gainsFromOrder(leading) })); len(scans) > 0 {
		// An ordered key on a growing column sends every insert to one tablet. That is ruled out under heavy
		// inserts, and is not worth the risk for a rare read.
		rare := t.grows(leading) && t.takesInserts && calls(scans) < rarely*t.calls
		if key := t.key.ordering(mostlyDescending(scans, leading, false)); !t.isHot(key) && !rare {
			return t.propose(key, "A hashed key serves only equality, "+
				"so a range of %s, or rows in its order, takes a scan of the whole table.", leading)
		}
	}
	lookups := t.readsWhere(func(r *read) bool { return r.pins(leading) })
	group := t.hashGroup(t.key, lookups, t.key.hashed())
	if group == 0 || group == t.key.hashed() || len(wanted(lookups)) == 0 {
		return nil
	}
	if group < t.key.hashed() {
		return t.propose(t.key.hashing(group),
			"A hash group serves only reads that give all its columns, and these give just %s.",
			strings.Join(t.key.columns()[:group], ", "))
	}
	c := t.propose(t.key.hashing(group),
		"All rows with one value of %s share a tablet, and it has few values. Every lookup gives the wider group.",
		leading)
	c.helped, c.benefit = wanted(lookups), spreadMS*calls(lookups)
	return c
}
