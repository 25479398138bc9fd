package index

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/trigger"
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
)

// writes is what the workload does to a table's rows.
type writes struct {
	inserts float64
	updates []update
}

type update struct {
	columns []string
	calls   float64
	stated  bool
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
		w.updates = append(w.updates, u)
		byTable[table] = w
	}
	for _, q := range queries {
		for _, a := range q.Accesses {
			switch a.Action {
			case access.Read:
				continue
			case access.Insert:
				byTable[a.Table] = writes{byTable[a.Table].inserts + q.Calls, byTable[a.Table].updates}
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

// writesTo returns the writes to a table, with the columns that its triggers set too.
func (m *model) writesTo(t *catalog.Table) writes {
	w := m.writes[t]
	if len(w.updates) > 0 {
		touched := trigger.Assigned(m.Catalog, t)
		for i := range w.updates {
			w.updates[i].columns = slices.Concat(w.updates[i].columns, touched)
		}
	}
	return w
}

// upkeep is what one more index costs all the workload's writes.
func (t *table) upkeep(x *shape, others []*shape) float64 {
	perEntry := float64(entryWriteCost)
	if x.method == gin {
		perEntry *= invertedEntries
	}
	cost := t.writes.inserts * perEntry
	for _, u := range t.writes.updates {
		switch {
		case u.changesAny(others):
			cost += u.calls * perEntry
		case u.changes(x):
			cost += u.calls * lostHOTCost
		}
	}
	return cost
}

func (u update) changes(x *shape) bool { return slices.ContainsFunc(u.columns, x.depends) }

func (u update) changesAny(indexes []*shape) bool { return slices.ContainsFunc(indexes, u.changes) }

// updatesOf returns the calls that set a column, and whether they are all stated.
func (t *table) updatesOf(column string) (calls float64, stated bool) {
	stated = true
	for _, u := range t.writes.updates {
		if slices.Contains(u.columns, column) {
			calls, stated = calls+u.calls, stated && u.stated
		}
	}
	return calls, stated
}

// isOftenUpdated is true for a column that the workload updates at an unknown rate. It may be a key for
// equality or for a top-N query, but not for a range or a full sort.
func (t *table) isOftenUpdated(operand access.Operand) bool {
	return slices.ContainsFunc(t.writes.updates, func(u update) bool {
		return !u.stated && slices.Contains(u.columns, operand.Column)
	})
}
