// Package synth fills a scratch database with made-up rows, and draws values for queries' parameters.
package synth

import (
	"math"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/analyzer/stats"
)

// Request says what data to make.
type Request struct {
	// Queries are the ones that will run. They decide which tables are filled, and with what.
	Queries []*access.Query
	// Focus holds the tables that findings are about; they are the large ones.
	Focus []*catalog.Table
	// Tagged holds tables of memberships, where a few tags each have many members.
	Tagged []*catalog.Table
	Stats  stats.Stats
	Sizes  size.Sizes
	// Rows is the size of the largest tables; 0 picks one that is quick to load.
	Rows int
	Seed uint64
}

const (
	defaultRows = 100_000
	// rowBudget is shared among the large tables when there are many, down to fewestRows each.
	rowBudget  = 400_000
	fewestRows = 10_000
	// rowsPerValue is how often a value repeats, on average, where nothing says otherwise.
	rowsPerValue = 100
	tagCount     = 12
)

// table is the recipe for one table's rows.
type table struct {
	*catalog.Table
	rows    int
	columns []*column
	links   []*link
	// unusualShare of the rows hold the values that queries poll for. In a queue they are the newest.
	unusualShare float64
	queue        bool
	// keys holds the columns of each unique index.
	keys [][]*column
	// stored holds the loaded values of the columns that other tables copy.
	stored map[*column][]string
}

// model is the recipes for all tables, parents first.
type model struct {
	Request
	tables []*table
	byName map[catalog.Name]*table
}

func newModel(request Request) *model {
	m := &model{Request: request, byName: map[catalog.Name]*table{}}
	for _, focus := range request.Focus {
		m.table(focus)
	}
	for _, query := range request.Queries {
		for _, use := range query.Accesses {
			m.table(use.Table).noteAccess(use)
		}
	}
	for _, query := range request.Queries {
		m.linkJoins(query)
	}
	for _, t := range m.tables {
		t.sizeBits(m.tagged(t))
	}
	m.orderTables()
	m.sizeTables()
	for _, t := range m.tables {
		t.orderLinks(m.tables)
		t.spreadValues(m)
	}
	return m
}

// table returns a table's recipe, starting it and those of the tables it needs on first use.
func (m *model) table(of *catalog.Table) *table {
	of = of.Root()
	if t := m.byName[of.Name]; t != nil {
		return t
	}
	t := &table{Table: of, unusualShare: unusualShare, stored: map[*column][]string{}}
	m.byName[of.Name], m.tables = t, append(m.tables, t)
	for _, declared := range of.Columns {
		if declared.Generated == nil {
			t.columns = append(t.columns, newColumn(declared, len(t.columns)))
		}
	}
	for _, key := range uniqueKeys(of) {
		if columns := t.named(key); len(columns) == len(key) {
			t.keys = append(t.keys, columns)
		}
	}
	t.noteRules()
	for _, constraint := range of.Constraints {
		if constraint.Kind == catalog.ForeignKey && constraint.References != nil {
			t.link(constraint.Columns, m.table(constraint.References), constraint.ReferencedColumns, true)
		}
	}
	for _, read := range of.ReadsFrom {
		m.table(read)
	}
	return t
}

// uniqueKeys returns the columns behind each of a table's unique indexes.
func uniqueKeys(of *catalog.Table) [][]string {
	var keys [][]string
	for _, index := range of.Indexes {
		var key []string
		for _, part := range index.Keys {
			key = append(key, access.KeyOperand(of, part).Columns...)
		}
		if index.Unique && len(key) > 0 {
			keys = append(keys, key)
		}
	}
	// A foreign table cannot declare its key, so it is guessed from the column names.
	if of.Kind == catalog.ForeignTable && of.Column("id") != nil {
		keys = append(keys, []string{"id"})
	}
	return keys
}

func (t *table) column(name string) *column {
	for _, c := range t.columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func (t *table) named(names []string) []*column {
	var columns []*column
	for _, name := range names {
		if c := t.column(name); c != nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// orderTables puts parents first, and marks the links that close a cycle.
func (m *model) orderTables() {
	var ordered []*table
	seen := map[*table]bool{}
	var visit func(*table)
	visit = func(t *table) {
		if seen[t] {
			return
		}
		seen[t] = true
		for _, l := range t.links {
			visit(l.parent)
			l.circular = !slices.Contains(ordered, l.parent)
		}
		ordered = append(ordered, t)
	}
	for _, t := range m.tables {
		visit(t)
	}
	m.tables = ordered
}

// sizeTables makes the tables with findings large, and the tables that they refer to smaller.
func (m *model) sizeTables() {
	if m.Rows == 0 {
		m.Rows = min(defaultRows, max(fewestRows, rowBudget/max(1, len(m.Focus))))
	}
	// depth counts the tables above one, and height those down to the furthest table with a finding.
	focus, depth, height := map[*table]bool{}, map[*table]int{}, map[*table]int{}
	for _, of := range m.Focus {
		focus[m.table(of)] = true
	}
	for _, t := range m.tables {
		for _, l := range t.links {
			if !l.circular {
				depth[t] = max(depth[t], depth[l.parent]+count(!t.oneToOne(l)))
			}
		}
	}
	for _, t := range slices.Backward(m.tables) {
		for _, l := range t.links {
			if !l.circular && (focus[t] || height[t] > 0) {
				height[l.parent] = max(height[l.parent], height[t]+count(!t.oneToOne(l)))
			}
		}
	}
	largest := float64(m.Rows)
	for _, t := range m.tables {
		largest = max(largest, m.Stats[t.Name].Rows)
	}
	for _, t := range m.tables {
		switch known := m.Stats[t.Name].Rows; {
		case known > 0:
			t.rows = int(max(known*float64(m.Rows)/largest, min(known, float64(m.Rows)/20)))
		case height[t] > 0:
			// Each step down a chain multiplies the rows by the same factor.
			t.rows = int(float64(m.Rows) / math.Pow(rowsPerValue, float64(height[t])/float64(height[t]+depth[t])))
			if focus[t] {
				// A table with a finding must be large enough to need it.
				t.rows = max(t.rows, min(m.Rows, fewestRows)/4, m.Rows/10, min(depth[t], 1)*m.Rows/2)
			}
		case focus[t] || slices.ContainsFunc(m.Focus,
			func(of *catalog.Table) bool { return m.table(of).reaches(t, map[*table]bool{}) }):
			t.rows = m.Rows
		default:
			t.rows = m.Rows / 5
		}
		t.rows = max(min(t.rows, t.roomForBits()), min(m.Rows, 10))
	}
	for _, t := range slices.Backward(m.tables) {
		for _, l := range t.links {
			if t.oneToOne(l) && !l.circular && (focus[t] || height[t] > 0) {
				l.parent.rows = max(l.parent.rows, t.rows)
			}
		}
	}
	m.keepSmall()
}

// keepSmall gives no table more rows than it is known or taken to have. An empty one gets a row only as a parent.
func (m *model) keepSmall() {
	isParent := map[*table]bool{}
	for _, t := range slices.Backward(m.tables) {
		if known := m.Sizes.Of(t.Table); known.Known || known.Class < size.Ordinary {
			t.rows = max(min(t.rows, int(known.Rows)), count(isParent[t]))
		}
		for _, l := range t.links {
			isParent[l.parent] = isParent[l.parent] || t.rows > 0
		}
	}
}

// spreadValues settles how many distinct values each column gets.
func (t *table) spreadValues(m *model) {
	tagged, bitmaps := m.tagged(t), t.holdsBitmaps()
	for _, c := range t.columns {
		switch {
		case tagged && (c.looked || c.Type.Array) || bitmaps && c.grouped:
			c.distinct, c.vocabulary = tagCount, tagCount
		case len(c.constants) > 0:
			c.distinct = 2*len(c.constants) + 4
		case c.looked && !c.grouped && c.identifies():
			c.distinct, c.unique = t.rows, true
		case c.looked || c.grouped:
			c.distinct = max(4, t.rows/rowsPerValue)
		default:
			c.distinct = max(1, t.rows)
		}
		t.applyStats(c, m.Stats[t.Name])
		c.settleWindow(clock())
	}
	if bitmaps {
		t.keyBitmaps()
		return
	}
	for _, key := range t.keys {
		t.makeRoom(key)
	}
}

func (m *model) tagged(t *table) bool {
	return slices.ContainsFunc(m.Tagged, func(of *catalog.Table) bool { return of.Root() == t.Table })
}

// makeRoom gives one column of a unique key enough values for the rows to differ.
func (t *table) makeRoom(key []*column) {
	if slices.ContainsFunc(key, func(c *column) bool { return c.serial && !c.linked }) {
		return
	}
	var filler *column
	for _, c := range key {
		if !c.linked && c.choices == nil && (filler == nil || filler.looked || !c.looked) {
			filler = c
		}
	}
	if filler == nil {
		return
	}
	combinations := 1.0
	for _, c := range key {
		if c != filler {
			combinations *= float64(t.valuesOf(c))
		}
	}
	filler.serial = filler.serial || len(key) == 1
	filler.distinct = int(3 * float64(t.rows) / combinations)
	if filler.vocabulary != tagCount {
		filler.distinct = max(filler.distinct, t.rows/rowsPerValue, 4)
	}
	filler.distinct, filler.even = max(filler.distinct, tagCount), true
}

func (t *table) valuesOf(c *column) int {
	for _, l := range t.links {
		if slices.Contains(l.columns, c) {
			return l.parent.rows
		}
	}
	if c.choices != nil {
		return len(c.choices)
	}
	return c.distinct
}
