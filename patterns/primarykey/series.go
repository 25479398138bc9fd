package primarykey

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
)

// rarely is the share of a table's calls under which a kind of read does not decide its key.
const rarely = 0.1

// series is a table that is read as the history of one entity after another.
type series struct {
	entity []string
	time   string
	reads  []*read
}

// history returns the entity whose rows a read takes in the order of a column, or within a range of it.
func (t *table) history(r *read, time string) []string {
	sorts, _ := r.sortsBy(time)
	inOrder := sorts || r.ranges(time)
	if !t.isTime(time) {
		// A version or position counts only where the first or last few are wanted.
		inOrder = sorts && (r.Block.Limit != nil || len(r.Extremes) > 0)
	}
	if !inOrder || r.fixes(time) {
		return nil
	}
	entity := r.pinned()
	for _, operand := range r.Group {
		if sorts && !slices.Contains(entity, operand.Column) {
			entity = append(entity, operand.Column)
		}
	}
	return slices.DeleteFunc(entity, func(name string) bool {
		column := t.Column(name)
		return column == nil || name == time || t.updated[name] ||
			t.in.Yugabyte && !column.Type.KeyableOnYugabyte() ||
			t.key.has(time) && t.isNatural() && !t.key.has(name)
	})
}

// isNatural holds for a key of several columns, none of them a counter.
func (t *table) isNatural() bool {
	return len(t.key) > 1 && !slices.ContainsFunc(t.key.columns(), t.isSequence)
}

// findSeries returns the entity and time that most calls read by, or nil.
func (t *table) findSeries() *series {
	var best *series
	for _, column := range t.Columns {
		endsKey := t.isNatural() && t.key[len(t.key)-1].Column == column.Name
		if !t.isTime(column.Name) && !endsKey || t.updated[column.Name] {
			continue
		}
		found := map[string]*series{}
		for _, r := range wanted(t.reads) {
			if r.Block == nil {
				continue
			}
			entity := t.inTableOrder(t.history(r, column.Name))
			if !slices.ContainsFunc(entity, func(name string) bool { return !t.hasFewValues(name) }) {
				continue
			}
			name := strings.Join(entity, "\x00")
			if found[name] == nil {
				found[name] = &series{entity: entity, time: column.Name}
			}
			found[name].reads = append(found[name].reads, r)
			if best == nil || calls(found[name].reads) > calls(best.reads) {
				best = found[name]
			}
		}
	}
	return best
}

// inTableOrder sorts columns as the key has them, and the others as the table does.
func (t *table) inTableOrder(columns []string) []string {
	position := func(name string) int {
		if i := slices.Index(t.key.columns(), name); i >= 0 {
			return i
		}
		return len(t.key) + slices.Index(t.Columns, t.Column(name))
	}
	slices.SortFunc(columns, func(a, b string) int { return position(a) - position(b) })
	return columns
}

// seriesLayout is the entity, then the time, then whatever else makes a row unique.
func (t *table) seriesLayout(s *series, unique layout) layout {
	var key layout
	for _, column := range s.entity {
		key = append(key, ranged(column, false))
	}
	descending := !t.in.HasHeap() && mostlyDescending(s.reads, s.time, true)
	key = append(key, ranged(s.time, descending))
	for _, column := range unique.columns() {
		if !key.has(column) {
			key = append(key, ranged(column, descending))
		}
	}
	if !t.spreads() {
		return key
	}
	lookups := t.readsWhere(func(r *read) bool { return r.pins(s.entity[0]) })
	return key.hashing(t.hashGroup(key[:len(s.entity)], lookups, len(s.entity)))
}

// seriesKey returns the key for a per-entity time series, or nil.
func (t *table) seriesKey() *choice {
	s := t.findSeries()
	if s == nil {
		return nil
	}
	unique := t.key
	if unique == nil {
		unique = t.uniqueOver(s)
	}
	key := t.seriesLayout(s, unique)
	if unique == nil || key.equal(t.key) || len(key) > len(unique) && !t.canWiden(s, key) {
		return nil
	}
	spread := ""
	if key.hashed() > 0 {
		spread = ", and entities are spread over all tablets"
	}
	c := t.propose(key, "The table is read as the history of one %s at a time. "+
		"Under this key each one's rows lie together in the order in which they are read%s.",
		strings.Join(s.entity, " and "), spread)
	if len(key) > len(unique) {
		// The old key lives on as a unique index, which serves what it did.
		c.lost = nil
	}
	if len(c.helped) == 0 && t.key.hashed() == 0 && key.hashed() > 0 {
		c.helped, c.benefit = s.reads, c.benefit+spreadMS*calls(s.reads)
	}
	// A read of every entity's latest row gains from the order, though it names no entity.
	if len(c.helped) == 0 && !t.key.hashing(0).equal(key.hashing(0)) {
		c.helped = slices.DeleteFunc(slices.Clone(s.reads), func(r *read) bool {
			sorts, _ := r.sortsBy(s.time)
			return len(r.Group) == 0 || !sorts
		})
		c.benefit += backwardMS * calls(c.helped)
	}
	if len(c.helped) == 0 || calls(c.lost) > calls(c.helped) && c.inserts == nil {
		return nil
	}
	return c
}

// uniqueOver returns a unique index that could be the primary key of a series, or nil.
func (t *table) uniqueOver(s *series) layout {
	for _, index := range t.secondaryIndexes() {
		keys := layout(index.Keys)
		missing := func(column string) bool { return !keys.has(column) }
		if index.IdentifiesRows() && keys.has(s.time) && !slices.ContainsFunc(s.entity, missing) {
			return keys
		}
	}
	return nil
}

func (t *table) allNotNull(key layout) bool {
	return !slices.ContainsFunc(key, func(k catalog.IndexKey) bool {
		return t.Column(k.Column) == nil || !t.Column(k.Column).NotNull
	})
}

// canWiden holds when a surrogate key may move to a unique index: rows are only inserted, no foreign key
// refers to them, and few reads look them up by that key. Across tablespaces, that index would put
// the keys of future partitions in the wrong region.
func (t *table) canWiden(s *series, key layout) bool {
	byOldKey := t.readsWhere(func(r *read) bool { return t.key.fit(r) > scanned })
	groupsByKey := func(a *access.Access) bool {
		return a.Table == t.Table && a.Block != nil && a.Block.Aggregates && slices.Contains(a.Reads, t.key[0].Column)
	}
	// Only a primary key lets GROUP BY stand for other columns, and ON CONFLICT can name the constraint.
	needsPrimary := func(q *access.Query) bool {
		sql := strings.ToLower(q.SQL)
		return strings.Contains(sql, "on constraint") ||
			strings.Contains(sql, "group by") && slices.ContainsFunc(q.Accesses, groupsByKey)
	}
	return !t.in.HasHeap() && t.isTime(s.time) && t.allNotNull(key) && len(t.updated) == 0 &&
		len(t.ReferencedBy()) == 0 && calls(byOldKey) <= rarely*calls(s.reads) &&
		!slices.ContainsFunc(t.queries, needsPrimary) && len(t.PrimaryKey().GroupedIn()) == 0 && !t.SpansTablespaces()
}

// keylessSeries advises a key for a series that has none. Only its owners know whether rows may repeat.
func (t *table) keylessSeries() []pattern.Finding {
	s := t.findSeries()
	hasKey := func(partition *catalog.Table) bool { return partition.PrimaryKey() != nil }
	if t.key != nil || s == nil || t.uniqueOver(s) != nil || slices.ContainsFunc(t.Partitions, hasKey) {
		return nil
	}
	key := t.seriesLayout(s, nil)
	return []pattern.Finding{{
		Table: t.Name, Subject: "keyless",
		Message: fmt.Sprintf("Give %s the primary key %s, if no two rows share those columns", t.Name, key),
		Reason: "With no primary key the rows are scattered by a hidden id, so reading one entity's history " +
			"fetches each row from another place. The files do not show that these columns are unique and " +
			"never null, and a key would reject inserts if they are not.",
		Queries: served(s.reads),
	}}
}
