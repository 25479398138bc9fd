// Package tagset recognises queries that count or list ids by combinations of tags, and
// rewrites them to call functions that answer from bitmaps.
package tagset

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Layout says how a table holds tags: as (id, tag) rows, as an array for each id, or as
// (tag, segment, bits) rows.
type Layout struct {
	Table *catalog.Table
	Tag   *catalog.Column
	// Position is the id column, or the segment column where Bits is set.
	Position *catalog.Column
	// Bits is set for a table that already holds bitmaps.
	Bits *catalog.Column
}

// Unique reports whether one tag and position can have only one row.
func (l Layout) Unique() bool { return l.Key() != nil }

// Key returns an index that makes the layout Unique, or nil. The primary key is preferred.
func (l Layout) Key() *catalog.Index {
	isOther := func(name string) bool { return name != l.Position.Name && (name != l.Tag.Name || l.Tag.Type.Array) }
	isKey := func(index *catalog.Index) bool {
		return index.UniqueColumns() != nil && !slices.ContainsFunc(index.UniqueColumns(), isOther)
	}
	if key := l.Table.PrimaryKey(); key != nil && key.Index != nil && isKey(key.Index) {
		return key.Index
	}
	return lists.First(l.Table.Indexes, isKey)
}

// Use is one part of a query that bitmaps can answer.
type Use struct {
	Layout
	// Telling is set when the use is a reason to have bitmaps, and not just one that gains from them.
	Telling bool
	// Overcounts is set for a bit_and that takes no account of tags with no row in a segment.
	Overcounts bool

	// rewrite makes the changes to the query. It is nil where no rewrite would be exactly equivalent.
	rewrite func(writer)
}

// Namer gives the name of the function that has a job, such as "count".
type Namer func(job string) catalog.Name

// finder reads one query.
type finder struct {
	*resolve.Info
	query *access.Query
	// visits counts the blocks read as ids.
	visits *int
}

// Find returns the outermost parts of a query that bitmaps can answer.
func Find(query *access.Query) []Use {
	if !slices.ContainsFunc(query.Accesses, mayUseTags) ||
		query.Node.GetSelectStmt() == nil && query.Node.GetInsertStmt() == nil {
		return nil
	}
	f := finder{query.Resolve(), query, new(int)}
	var uses []Use
	tree.Walk(query.Node, func(node *pg.Node) bool {
		block := node.GetSelectStmt()
		if f.Levels[block] == nil {
			return true
		}
		use, ok := f.storedUse(block)
		if !ok {
			use, ok = f.derivedUse(block)
		}
		if ok {
			uses = append(uses, use)
		}
		return !ok
	})
	return uses
}

// mayUseTags rules most queries out without a look at their trees. A query on tags filters its table and reads few
// columns. None of those is unique by itself, unless the tags are an array.
func mayUseTags(a *access.Access) bool {
	if a.Action != access.Read || len(a.Conditions) == 0 || len(a.Reads) > 4 {
		return false
	}
	isArray := func(name string) bool { return a.Table.Column(name) != nil && a.Table.Column(name).Type.Array }
	isKey := func(name string) bool { return a.Table.IsUnique(name) }
	return slices.ContainsFunc(a.Reads, isArray) || !slices.ContainsFunc(a.Reads, isKey)
}

// Rewrite returns the query with the uses answered by the named functions, or "" if none of them can be.
func Rewrite(query *access.Query, uses []Use, name Namer) (sql string) {
	if e := edit.New(query.Statement); Edit(e, uses, name) {
		sql, _ = e.SQL()
	}
	return sql
}

// Edit makes the changes of Rewrite in an editor of the query, and reports whether there are any.
func Edit(e *edit.Editor, uses []Use, name Namer) (changed bool) {
	for _, use := range uses {
		if use.rewrite != nil && e.Try(func() { use.rewrite(writer{e, use.Layout, name}) }) {
			changed = true
		}
	}
	return changed
}
