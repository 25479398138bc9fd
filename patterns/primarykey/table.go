package primarykey

import (
	"math"
	"regexp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
)

const (
	// A table of fewer rows than this gains nothing from any layout.
	smallRows = 10_000
	// Inserts are heavy when they write this many rows, and make this share of the table's traffic.
	heavyRows, heavyShare = 1000, 0.1
	// bulkRows is assumed for each COPY or INSERT ... SELECT.
	bulkRows = 100
	// correlated is how closely a column must follow the order of insertion to count as growing.
	correlated = 0.9
)

// table is a table, with its partitions, and all that the workload does to it.
type table struct {
	*catalog.Table
	in *pattern.Input
	// key is the primary key's layout, or nil.
	key     layout
	queries []*access.Query
	reads   []*read
	inserts []*access.Query
	// inserted counts the rows that inserts are known to write, and calls all other statements.
	inserted, calls float64
	takesInserts    bool
	updated         map[string]bool
	// stamped holds the columns that an insert sets while it reads the clock.
	stamped map[string]bool
	// bucketed holds the columns that this run has given a bucket index.
	bucketed []string
	// covering is the bucket index that covers large scans.
	covering struct{ name, column string }
}

func busyTables(in *pattern.Input) []*table {
	busy := map[*catalog.Table]*table{}
	for _, q := range in.Queries {
		for _, a := range q.Accesses {
			root := a.Table.Root()
			if busy[root] == nil {
				busy[root] = &table{Table: root, in: in, updated: map[string]bool{}, stamped: map[string]bool{}}
			}
			busy[root].record(q, a)
		}
	}
	var tables []*table
	for _, of := range in.Catalog.Tables() {
		measured, known := in.Stats[of.Name]
		large := !known || measured.Rows >= smallRows
		if t := busy[of]; t != nil && of.Kind == catalog.PlainTable && !of.ColumnsUnknown && large {
			if primary := of.PrimaryKey(); primary != nil {
				t.key = primary.Index.Keys
			}
			tables = append(tables, t)
		}
	}
	return tables
}

var clock = regexp.MustCompile(`(?i)\b(now|clock_timestamp|statement_timestamp|transaction_timestamp)\s*\(|` +
	`\b(current_timestamp|current_date|localtimestamp)\b`)

func (t *table) record(q *access.Query, a *access.Access) {
	t.queries = append(t.queries, q)
	if a.Action != access.Insert {
		t.reads, t.calls = append(t.reads, &read{Access: a, query: q}), t.calls+q.Calls
		for _, column := range a.Writes {
			t.updated[column] = true
		}
		return
	}
	if t.takesInserts = true; q.CallsKnown && !q.Ignores(id) {
		rows := a.Rows
		if rows == 0 {
			rows = bulkRows
		}
		t.inserts, t.inserted = append(t.inserts, q), t.inserted+q.Calls*float64(rows)
	}
	if t.in.HasHashSharding() && clock.MatchString(q.SQL) {
		for _, column := range a.Writes {
			t.stamped[column] = true
		}
	}
}

// spreads holds where rows can be spread over tablets at all.
func (t *table) spreads() bool { return t.in.HasHashSharding() && !t.Colocated }

func (t *table) insertsAreHeavy() bool {
	return t.spreads() && t.inserted >= heavyRows && t.inserted >= heavyShare*(t.inserted+t.calls)
}

func (t *table) typeOf(name string) catalog.Type {
	if column := t.Column(name); column != nil {
		return column.Type
	}
	return catalog.Type{}
}

func (t *table) isTime(column string) bool {
	return t.Column(column).IsTime() || t.Column(column).IsEpoch()
}

var counter = regexp.MustCompile(`(?i)\bnextval\(|\buuid_?(generate_)?v7\(`)

func (t *table) isSequence(name string) bool {
	column := t.Column(name)
	return column != nil &&
		(column.Identity != "" || column.Default != nil && counter.MatchString(column.Default.SQL()))
}

// followsInserts holds for a time that is set when the row is, and never changed.
func (t *table) followsInserts(name string) bool {
	if !t.isTime(name) || t.updated[name] {
		return false
	}
	return t.stamped[name] || clock.MatchString(t.Column(name).Default.SQL()) ||
		math.Abs(t.in.Stats[t.Name].Columns[name].Correlation) >= correlated
}

// grows holds for a column whose new values are the largest so far. A timestamp is taken to grow, but a date
// is not, since it may be a birthday.
func (t *table) grows(column string) bool {
	return t.isSequence(column) || t.followsInserts(column) || t.isTime(column) && t.typeOf(column).Base != "date"
}

// hasFewValues holds for a column that would put all rows on a few tablets if it alone were hashed.
func (t *table) hasFewValues(column string) bool {
	const few = 50
	if distinct := t.in.Stats[t.Name].Columns[column].Distinct; distinct > 0 {
		return distinct < few
	}
	typ := t.typeOf(column)
	isList := func(c access.Condition) bool { return c.Test == access.In }
	listed := func(c *catalog.Constraint) bool {
		return c.Kind == catalog.Check && slices.Equal(c.Columns, []string{column}) &&
			slices.ContainsFunc(access.Conditions(t.Table, c.Check), isList)
	}
	return typ.Base == "bool" || typ.Defined != nil && len(typ.Defined.Labels) > 0 ||
		slices.ContainsFunc(t.Constraints, listed)
}

func (t *table) readsWhere(holds func(*read) bool) []*read {
	return slices.DeleteFunc(slices.Clone(t.reads), func(r *read) bool { return !holds(r) })
}
