package cost

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/trigger"
	"schemagen/analyzer/size"
)

// The cost of writes, in microseconds.
const (
	entryWriteCost = 2
	// An inverted index takes an entry for each word, key or trigram of a value.
	invertedEntries = 10
	// lostHOTCost is what an update pays once it can no longer stay on its page: an entry
	// in every index, and the vacuum that they need.
	lostHOTCost = 50
	// unstatedUpdates weighs an update whose calls are not stated against reads that count 1.
	unstatedUpdates = 10
	// An update that sets this many columns, and this share of the table's, saves a whole object.
	wholeRowColumns, wholeRowShare = 3, 0.8
	// fewHOTShare is the captured share of HOT updates under which there are none to lose.
	fewHOTShare = 0.1
)

// writes is what the workload does to a table's rows.
type writes struct {
	inserts float64
	Updates []update
}

type update struct {
	Columns []string
	Calls   float64
	Stated  bool
}

// writesByTable collects the workload's writes, and the updates that their triggers run.
// A query that opts out of a pattern still counts.
func writesByTable(schema *catalog.Catalog, queries []*access.Query) map[*catalog.Table]writes {
	type event struct {
		table  *catalog.Table
		action access.Action
	}
	byTable, triggered := map[*catalog.Table]writes{}, map[event][]trigger.Update{}
	addUpdate := func(table *catalog.Table, columns []string, q *access.Query) {
		w, u := byTable[table], update{columns, unstatedUpdates, false}
		if q.CallsKnown {
			u = update{columns, q.Calls, true}
		}
		w.Updates = append(w.Updates, u)
		byTable[table] = w
	}
	for _, q := range queries {
		for _, a := range q.Accesses {
			switch a.Action {
			case access.Read:
				continue
			case access.Insert:
				byTable[a.Table] = writes{byTable[a.Table].inserts + q.Calls, byTable[a.Table].Updates}
			case access.Update:
				addUpdate(a.Table, a.Writes, q)
			}
			cause := event{a.Table, a.Action}
			if _, known := triggered[cause]; !known {
				triggered[cause] = trigger.Updates(schema, a.Table, string(a.Action))
			}
			for _, u := range triggered[cause] {
				addUpdate(u.Table, u.Columns, q)
			}
		}
	}
	return byTable
}

// writesTo returns the writes to a table, with the columns that each update is likely to change.
func (m *Model) writesTo(t *Table) writes {
	w := m.writes[t.Table]
	if len(w.Updates) > 0 {
		touched := trigger.Assigned(m.Catalog, t.Table)
		for i, u := range w.Updates {
			w.Updates[i].Columns = slices.Concat(t.changedBy(u.Columns), touched)
		}
	}
	return w
}

// changedBy returns the columns that an update changes. An ORM may set every column, most of them to the value
// that they have, and the update is still HOT. Of those, ids, names and the time of creation seldom change.
func (t *Table) changedBy(set []string) []string {
	settable := 0
	for _, column := range t.Columns {
		if !t.IsUnique(column.Name) && column.Generated == nil && !size.MarksCreation(column.Name) {
			settable++
		}
	}
	if len(set) < wholeRowColumns || float64(len(set)) < wholeRowShare*float64(settable) {
		return set
	}
	return slices.DeleteFunc(slices.Clone(set), func(name string) bool {
		p := t.columns[name]
		return p == nil || p.reference || idName.MatchString(name) || size.MarksCreation(name) ||
			t.IsUnique(name) || p.isText() && !p.IsState() && !CategoryName.MatchString(name)
	})
}

// LosesHOT reports whether an index takes from an update the chance to stay on its page.
func (t *Table) LosesHOT(u update, x *Index, others []*Index) bool {
	if counted := t.Input.Stats[t.Name].Activity; counted != nil && counted.HOTUpdates < counted.Updates*fewHOTShare {
		return false
	}
	return u.changes(x) && !u.changesAny(others)
}

// Upkeep is what one more index costs all the workload's writes.
func (t *Table) Upkeep(x *Index, others []*Index) float64 {
	perEntry := float64(entryWriteCost)
	if x.Method == GIN {
		perEntry *= invertedEntries
	}
	cost := t.Writes.inserts * perEntry
	for _, u := range t.Writes.Updates {
		switch {
		case t.LosesHOT(u, x, others):
			cost += u.Calls * lostHOTCost
		case u.changes(x) || u.changesAny(others):
			cost += u.Calls * perEntry
		}
	}
	return cost
}

func (u update) changes(x *Index) bool { return slices.ContainsFunc(u.Columns, x.Depends) }

func (u update) changesAny(indexes []*Index) bool { return slices.ContainsFunc(indexes, u.changes) }

// updatesOf returns the calls that set a column, and whether they are all stated.
func (t *Table) updatesOf(column string) (calls float64, stated bool) {
	stated = true
	for _, u := range t.Writes.Updates {
		if slices.Contains(u.Columns, column) {
			calls, stated = calls+u.Calls, stated && u.Stated
		}
	}
	return calls, stated
}

// IsOftenUpdated is true for a column that the workload updates at an unknown rate. It may be a key for
// equality or for a top-N query, but not for a range or a full sort.
func (t *Table) IsOftenUpdated(operand access.Operand) bool {
	calls, stated := t.updatesOf(operand.Column)
	if touchedName.MatchString(operand.Column) && t.Profile(operand).isTime() {
		return !stated || calls == 0
	}
	// A time that starts as null, such as finished_at, is set once.
	return !stated && (t.Column(operand.Column).NotNull || !t.Profile(operand).isTime() ||
		changedName.MatchString(operand.Column))
}
