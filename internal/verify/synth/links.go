package synth

import (
	"math/rand/v2"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/internal/verify/measure"
)

// link makes some columns copy a row of another table.
type link struct {
	parent           *table
	columns, targets []*column
	// declared is set for a foreign key; other links come from the workload's joins.
	declared bool
	// circular is set when the parent is not loaded before the child.
	circular bool
	// taken lists the columns that earlier links set, by position in columns.
	taken []int
	// matches finds the parent's rows by their values for those columns.
	matches map[string][]int
}

func (t *table) link(columns []string, parent *table, targets []string, declared bool) {
	l := &link{parent: parent, columns: t.named(columns), targets: parent.named(targets), declared: declared}
	known := slices.ContainsFunc(t.links, func(other *link) bool {
		return other.parent == parent && containsAll(other.columns, l.columns)
	})
	if !known && len(l.columns) == len(columns) && len(l.targets) == len(columns) {
		t.links = append(t.links, l)
	}
}

func containsAll(set, members []*column) bool {
	return !slices.ContainsFunc(members, func(c *column) bool { return !slices.Contains(set, c) })
}

// linkJoins treats each join to another table's key as a foreign key.
func (m *model) linkJoins(query *access.Query) {
	for _, use := range query.Accesses {
		child := m.table(use.Table)
		for _, other := range query.Accesses {
			parent := m.table(other.Table)
			var columns, targets []string
			for _, join := range joins(use) {
				from, to := child.column(join.Operand.Column), parent.column(join.Values[0].Column)
				if join.Values[0].From[0] == other && from != nil && to != nil && from.family == to.family &&
					!slices.Contains(columns, from.Name) {
					columns, targets = append(columns, from.Name), append(targets, to.Name)
				}
			}
			generated := slices.ContainsFunc(child.named(columns), func(c *column) bool { return c.Sequence != nil })
			if len(columns) > 0 && !generated && parent.identifiedBy(parent.named(targets)) &&
				!parent.reaches(child, map[*table]bool{}) {
				child.link(columns, parent, targets, false)
			}
		}
	}
}

// joins returns the conditions that equate a column with a column of another access.
func joins(use *access.Access) []access.Condition {
	return slices.DeleteFunc(slices.Clone(use.Conditions), func(c access.Condition) bool {
		return c.Test != access.Equal && c.Test != access.In || c.Operand.Column == "" ||
			len(c.Values) != 1 || c.Values[0].Column == "" || len(c.Values[0].From) == 0
	})
}

func (t *table) identifiedBy(columns []*column) bool {
	return slices.ContainsFunc(columns, func(c *column) bool { return c.serial }) ||
		slices.ContainsFunc(t.keys, func(key []*column) bool { return containsAll(columns, key) })
}

func (t *table) oneToOne(l *link) bool {
	return slices.ContainsFunc(t.keys, func(key []*column) bool { return containsAll(l.columns, key) })
}

func (t *table) reaches(other *table, seen map[*table]bool) bool {
	if t == other || seen[t] {
		return t == other
	}
	seen[t] = true
	return slices.ContainsFunc(t.links, func(l *link) bool { return l.parent.reaches(other, seen) })
}

// orderLinks puts the most specific link first, so that the others can pick parent rows that agree with it.
func (t *table) orderLinks(order []*table) {
	rank := func(l *link) []int {
		return []int{count(!l.circular), count(l.declared), len(l.columns), slices.Index(order, l.parent)}
	}
	slices.SortStableFunc(t.links, func(a, b *link) int { return slices.Compare(rank(b), rank(a)) })
	for _, l := range t.links {
		t.inheritScope(l)
		for i, c := range l.columns {
			if c.linked {
				l.taken = append(l.taken, i)
			}
			c.linked = true
			l.parent.stored[l.targets[i]] = nil
		}
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// inheritScope copies from the parent a column that both have, such as the tenant.
func (t *table) inheritScope(l *link) {
	if l.circular || slices.ContainsFunc(l.columns, func(c *column) bool { return !c.NotNull }) {
		return
	}
	for _, c := range t.columns {
		same := l.parent.column(c.Name)
		if same == nil || c.linked || slices.Contains(l.columns, c) || c.family != same.family || !same.NotNull ||
			t.identifiedBy([]*column{c}) || l.parent.identifiedBy([]*column{same}) {
			continue
		}
		owner := t.declaredParent(c)
		if owner == l.parent.declaredParent(same) && (owner != nil || c.looked && c.family == uuids) {
			l.columns, l.targets = append(l.columns, c), append(l.targets, same)
		}
	}
}

func (t *table) declaredParent(c *column) *table {
	for _, l := range t.links {
		if l.declared && l.columns[0] == c {
			return l.parent
		}
	}
	return nil
}

// fill sets the link's columns in a row, and reports whether the row is valid.
func (l *link) fill(t *table, row []string, at place) bool {
	if l.circular {
		return l.fillAhead(t, row, at)
	}
	chosen, found := l.choose(t, row, at)
	absent := !found
	for i, c := range l.columns {
		absent = absent || !slices.Contains(l.taken, i) && !c.NotNull && c.draw(at) == measure.Null
	}
	stands := found || !l.declared
	for i, c := range l.columns {
		switch {
		case slices.Contains(l.taken, i):
		case absent && !c.NotNull:
			row[c.position] = measure.Null
		case found:
			row[c.position] = l.parent.stored[l.targets[i]][chosen]
		default:
			row[c.position] = c.draw(at)
		}
		stands = stands || row[c.position] == measure.Null
	}
	return stands
}

func (l *link) choose(t *table, row []string, at place) (int, bool) {
	size := len(l.parent.stored[l.targets[0]])
	switch {
	case size == 0:
		return 0, false
	case len(l.taken) == 0 && t.oneToOne(l):
		return at.row, at.row < size
	case len(l.taken) == 0:
		if key, common := l.columns[0].common(at.random); common {
			return key % size, true
		}
		// The newest parents have no children yet, so they can be deleted.
		return scatter(at.random, max(1, size*95/100)), true
	}
	if l.matches == nil {
		l.matches = map[string][]int{}
		for i := range size {
			key := l.takenKey(func(n int) string { return l.parent.stored[l.targets[n]][i] })
			l.matches[key] = append(l.matches[key], i)
		}
	}
	candidates := l.matches[l.takenKey(func(n int) string { return row[l.columns[n].position] })]
	if len(candidates) == 0 {
		return 0, false
	}
	return candidates[at.random.IntN(len(candidates))], true
}

func (l *link) takenKey(value func(int) string) string {
	var key strings.Builder
	for _, n := range l.taken {
		key.WriteString(value(n) + "\x00")
	}
	return key.String()
}

// fillAhead refers to a row that is not loaded yet, by the key that it will get.
func (l *link) fillAhead(t *table, row []string, at place) bool {
	rows := l.parent.rows
	if l.parent == t {
		rows = min(rows, at.row)
	}
	predictable := len(l.columns) == 1 && l.targets[0].serial && !l.targets[0].linked
	for i, c := range l.columns {
		switch {
		case slices.Contains(l.taken, i):
		case !c.NotNull && (!predictable || rows == 0 || at.random.IntN(2) == 0):
			row[c.position] = measure.Null
		default:
			row[c.position] = l.targets[i].value(at.random.IntN(max(1, rows)), at)
		}
	}
	return true
}

// skewed returns a number below n. Low ones are the likeliest: of 1,000, the first is 3% of all.
func skewed(random *rand.Rand, n int) int {
	u := random.Float64()
	return int(u * u * float64(n))
}

// scatter is skewed, with the likely numbers spread over the range.
func scatter(random *rand.Rand, n int) int {
	const prime = 1_000_000_007
	return skewed(random, n) * prime % n
}
