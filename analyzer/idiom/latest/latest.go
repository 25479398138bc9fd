// Package latest recognises queries for each entity's latest row, and rewrites them to read only such rows.
//
// The candidates are each entity's rows of the greatest time, and every row with a null entity or time. A query can
// read them in place of the table when no other row can affect its result. They come from index probes or from a view.
package latest

import (
	"cmp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

// Read describes how a query reads the latest rows of one table.
type Read struct {
	Query *access.Query
	Table *catalog.Table
	// Entity holds the columns that identify an entity, sorted.
	Entity []string
	Time   string
	// Columns are those that the view must show, in table order.
	Columns []string

	// statement is the query's, or a copy with a view's definition in it.
	statement sqltext.Statement
	matches   []match
}

// match is one place in a query where the candidates can stand in for the table.
type match struct {
	// uses are the FROM items that need no other rows.
	uses   []use
	entity []string
	// time is empty for a list of the entities, which is rewritten only beside another match.
	time string
	// wants says which candidates the first use needs.
	// It is nil where the query already probes an index for each entity.
	wants *wanted
	// edit makes the query read the view. By default the view just takes the place of each use.
	edit func(*editor)
	// simplify changes the filter that compares the uses, once the first of them reads only candidates.
	simplify func(*editor)
	// selfJoin is set where the second use looks for newer rows of the first one's entity.
	selfJoin bool
}

// matchers are tried in order. A FROM item belongs to the first one that matches it.
var matchers = []func(use) *match{
	looseScan, equalsTopRow, noNewerRow, antiJoin, distinctOn, firstRank, groupedMax, topRowPerEntity, entityList,
}

// Find returns what a query needs of each table's latest rows.
func Find(schema *catalog.Catalog, query *access.Query) []Read {
	if !mayReadLatest(query) {
		return nil
	}
	s := newStatement(query)
	reads := s.find()
	if len(reads) == 0 {
		reads = s.throughViews(schema)
	}
	for i := range reads {
		reads[i].Query = query
	}
	return reads
}

func (s *statement) find() []Read {
	var matches []match
	claimed := map[*access.Access]bool{}
	for _, matcher := range matchers {
		for _, u := range s.uses {
			if claimed[u.access] {
				continue
			}
			m := matcher(u)
			if m != nil && len(m.entity) > 0 && !slices.Contains(m.entity, m.time) && m.claim(claimed) {
				matches = append(matches, *m)
			}
		}
	}
	return s.reads(matches)
}

// mayReadLatest rules most queries out without a look at their trees.
func mayReadLatest(query *access.Query) bool {
	return slices.ContainsFunc(query.Accesses, func(a *access.Access) bool {
		return a.Action == access.Read && (a.Block.Aggregates || a.Block.Parent != nil || a.Join != access.Inner)
	}) && !slices.ContainsFunc(query.Accesses, func(a *access.Access) bool { return a.Locks })
}

func (m *match) claim(claimed map[*access.Access]bool) bool {
	for _, u := range m.uses {
		if _, replaceable := u.needs(); claimed[u.access] || !replaceable {
			return false
		}
	}
	for _, u := range m.uses {
		claimed[u.access] = true
	}
	return true
}

// reads gathers the matches that one view can serve.
func (s *statement) reads(matches []match) []Read {
	// Lists of entities come last, so that they find the read that they belong to.
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.time, a.time) })
	var reads []Read
	for _, m := range matches {
		table, entity := m.uses[0].table(), sorted(m.entity)
		i := slices.IndexFunc(reads, func(r Read) bool {
			return r.Table == table && slices.Equal(r.Entity, entity) && (m.time == r.Time || m.time == "")
		})
		switch {
		case i >= 0:
			reads[i].matches = append(reads[i].matches, m)
		case m.time != "":
			read := Read{Table: table, Entity: entity, Time: m.time, statement: s.query.Statement, matches: []match{m}}
			reads = append(reads, read)
		}
	}
	for i := range reads {
		reads[i].Columns = reads[i].neededColumns()
	}
	return reads
}

func (r Read) neededColumns() []string {
	needed := append(slices.Clone(r.Entity), r.Time)
	for _, m := range r.matches {
		for _, u := range m.uses {
			columns, _ := u.needs()
			needed = append(needed, columns...)
		}
	}
	return InTableOrder(r.Table, needed)
}

// InTableOrder returns a set of columns in the order in which the table has them.
func InTableOrder(table *catalog.Table, columns []string) []string {
	names := lists.Map(table.Columns, func(column *catalog.Column) string { return column.Name })
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(columns, name) })
}

// sorted returns a set of names in order.
func sorted(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func sameSet(a, b []string) bool { return slices.Equal(sorted(a), sorted(b)) }

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(name string) bool { return !slices.Contains(whole, name) })
}

// Nullable returns those of the columns that may be null.
func Nullable(table *catalog.Table, columns ...string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return table.Column(name).NotNull })
}
