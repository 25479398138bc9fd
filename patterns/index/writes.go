package index

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/schema"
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

var triggerAssignment = regexp.MustCompile(`(?i)\bnew\.("[^"]+"|\w+)\s*:?=[^;]*;`)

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

// writesByTable collects the workload's writes. A query that opts out of a pattern still counts.
func writesByTable(queries []*access.Query) map[*schema.Table]writes {
	byTable := map[*schema.Table]writes{}
	for _, q := range queries {
		for _, a := range q.Accesses {
			if a.Action != access.Insert && a.Action != access.Update {
				continue
			}
			w := byTable[a.Table]
			switch {
			case a.Action == access.Insert:
				w.inserts += q.Calls
			case q.CallsKnown:
				w.updates = append(w.updates, update{a.Writes, q.Calls, true})
			default:
				w.updates = append(w.updates, update{a.Writes, unstatedUpdates, false})
			}
			byTable[a.Table] = w
		}
	}
	return byTable
}

// writesTo returns the writes to a table, with the columns that its triggers set too.
func (m *model) writesTo(t *schema.Table) writes {
	w := m.writes[t]
	if len(w.updates) > 0 {
		touched := m.columnsSetByTriggers(t)
		for i := range w.updates {
			w.updates[i].columns = slices.Concat(w.updates[i].columns, touched)
		}
	}
	return w
}

// columnsSetByTriggers finds columns such as updated_at, which every update changes unasked.
func (m *model) columnsSetByTriggers(t *schema.Table) []string {
	var columns []string
	for _, trigger := range t.Triggers {
		functions := m.Catalog.Overloads(trigger.Function)
		if trigger.Timing != "before" || !slices.Contains(trigger.Events, "update") || len(functions) == 0 {
			continue
		}
		for _, match := range triggerAssignment.FindAllStringSubmatch(functions[0].Body, -1) {
			name, quoted := strings.CutPrefix(match[1], `"`)
			if !quoted {
				name = strings.ToLower(name)
			}
			columns = append(columns, strings.TrimSuffix(name, `"`))
		}
	}
	return columns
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

// churns holds for a column that the workload updates at a rate that no one has stated. Such a
// column is worth a key to find or rank rows by, but not to sweep or sort them.
func (t *table) churns(operand access.Operand) bool {
	return slices.ContainsFunc(t.writes.updates, func(u update) bool {
		return !u.stated && slices.Contains(u.columns, operand.Column)
	})
}
