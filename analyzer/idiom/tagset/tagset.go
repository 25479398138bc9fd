// Package tagset recognises queries that count or list ids by combinations of tags, and
// rewrites them to call functions that answer from bitmaps.
package tagset

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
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
func (l Layout) Unique() bool {
	if l.Tag.Type.Array {
		return l.Table.IsUnique(l.Position.Name)
	}
	return l.Table.IsUnique(l.Position.Name, l.Tag.Name)
}

// Use is one part of a query that bitmaps can answer.
type Use struct {
	Layout
	// Telling is set when the use is a reason to have bitmaps, and not just one that gains from them.
	Telling bool
	// Overcounts is set for a bit_and that takes no account of tags with no row in a segment.
	Overcounts bool

	block *pg.SelectStmt
	// replace builds the block's replacement. It is nil where none would be exactly equivalent.
	replace func(Namer) *pg.SelectStmt
}

// Namer gives the name of the function that has a job, such as "count".
type Namer func(job string) catalog.Name

// finder reads one query.
type finder struct {
	catalog *catalog.Catalog
	query   *access.Query
	ctes    map[string]*pg.SelectStmt
	// visits counts the blocks read as ids.
	visits *int
}

// Find returns the outermost parts of a query that bitmaps can answer.
func Find(schema *catalog.Catalog, query *access.Query) []Use {
	if !slices.ContainsFunc(query.Accesses, mayUseTags) || query.Node.GetSelectStmt() == nil && query.Node.GetInsertStmt() == nil {
		return nil
	}
	f := finder{schema, query, plainCTEs(schema, query.Node), new(int)}
	var uses []Use
	tree.Walk(query.Node, func(node *pg.Node) bool {
		block := node.GetSelectStmt()
		if block == nil {
			return true
		}
		use, ok := f.storedUse(block)
		if !ok {
			use, ok = f.derivedUse(block)
		}
		if ok {
			use.block = block
			uses = append(uses, use)
		}
		return !ok
	})
	return uses
}

// mayUseTags spares most queries the walk. A use filters a table and reads few of its columns,
// of which none is a key by itself unless one is an array.
func mayUseTags(a *access.Access) bool {
	if a.Action != access.Read || len(a.Conditions) == 0 || len(a.Reads) > 4 {
		return false
	}
	reads := func(test func(*catalog.Column) bool) bool {
		return slices.ContainsFunc(a.Reads, func(name string) bool { column := a.Table.Column(name); return column != nil && test(column) })
	}
	return reads(func(c *catalog.Column) bool { return c.Type.Array }) || !reads(func(c *catalog.Column) bool { return a.Table.IsUnique(c.Name) })
}

// Rewrite returns the query with the uses answered by the named functions, or "" if none of them can be.
func Rewrite(query *access.Query, uses []Use, name Namer) string {
	replacements := map[*pg.SelectStmt]*pg.SelectStmt{}
	for _, use := range uses {
		if use.replace != nil {
			replacements[use.block] = use.replace(name)
		}
	}
	if len(replacements) == 0 {
		return ""
	}
	rewritten := edited(query.Node, func(original *pg.Node) *pg.Node {
		if block := replacements[original.GetSelectStmt()]; block != nil {
			return tree.SelectNode(block)
		}
		return nil
	})
	sql, err := tree.Deparse(rewritten)
	if err != nil {
		return ""
	}
	return withArrows(sql)
}

// withArrows spells named arguments the standard way. The deparser's := looks like a placeholder to some drivers.
func withArrows(sql string) string {
	text := []byte(sql)
	for _, token := range sqltext.Tokens(sql) {
		if token.Kind == sqltext.Symbol && strings.HasPrefix(sql[token.Start:], ":=") {
			copy(text[token.Start:], "=>")
		}
	}
	return string(text)
}

// edited copies a tree, with each node for which replace returns one swapped for it.
func edited(root *pg.Node, replace func(original *pg.Node) *pg.Node) *pg.Node {
	if root == nil {
		return nil
	}
	var swaps []*pg.Node
	tree.Walk(root, func(node *pg.Node) bool {
		swaps = append(swaps, replace(node))
		return swaps[len(swaps)-1] == nil
	})
	result := proto.Clone(root).(*pg.Node)
	tree.Walk(result, func(node *pg.Node) bool {
		swap := swaps[0]
		swaps = swaps[1:]
		if block := node.GetSelectStmt(); swap != nil && block != nil {
			// The parent of a set operation's arm holds it without a Node.
			block.Reset()
			proto.Merge(block, swap.GetSelectStmt())
		} else if swap != nil {
			node.Node = swap.Node
		}
		return swap == nil
	})
	return result
}
