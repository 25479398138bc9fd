package access

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// systemColumn is the index of ctid and its kin, which no index can hold.
const systemColumn = -1

var systemColumns = []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid", "ybctid"}

// scope holds the names that an expression can see.
type scope struct {
	parent *scope
	level  *level
	items  []*item
	ctes   []*cte
	// namedWindows are those of the WINDOW clause.
	namedWindows []*pg.Node
}

// item is a FROM item, or a join of them, under the name that the query uses.
type item struct {
	name   string
	schema string
	fields []field
	// relation answers for system columns, and for unknown ones when it is open.
	relation *relation
	// qualifiedOnly is set once a join stands in for the item's unqualified columns.
	qualifiedOnly bool
}

func (s *scope) nested() *scope {
	return &scope{parent: s, level: newLevel(s.level)}
}

// seeing returns the scope with other items in view.
func (s *scope) seeing(items []*item) *scope {
	narrowed := *s
	narrowed.items = items
	return &narrowed
}

func (s *scope) cte(name string) *cte {
	for ; s != nil; s = s.parent {
		for _, c := range s.ctes {
			if c.name == name {
				return c
			}
		}
	}
	return nil
}

func (s *scope) item(qualifier []string) (*item, *scope) {
	name := qualifier[len(qualifier)-1]
	for ; s != nil; s = s.parent {
		for _, it := range s.items {
			if it.name == name && (len(qualifier) == 1 || it.schema == qualifier[len(qualifier)-2]) {
				return it, s
			}
		}
	}
	return nil, nil
}

// field returns the unqualified column among the scope's own items, and how many have the name.
func (s *scope) field(name string) (found *expr, count int) {
	for _, it := range s.items {
		if it.qualifiedOnly {
			continue
		}
		for _, f := range it.fields {
			if f.name == name {
				found = f.expr
				count++
			}
		}
	}
	return found, count
}

func (it *item) open() bool { return it.relation != nil && it.relation.open }

func (it *item) field(name string) *expr {
	for _, f := range it.fields {
		if f.name == name {
			return f.expr
		}
	}
	return it.unlisted(name)
}

func (it *item) unlisted(name string) *expr {
	switch {
	case it.relation != nil && it.relation.access != nil && slices.Contains(systemColumns, name):
		return &expr{form: columnForm, name: name, typ: unknownType, index: systemColumn, relation: it.relation, size: 1}
	case it.open():
		return it.relation.assume(name)
	}
	return nil
}

func (it *item) wholeRow() *expr {
	return opaque(tree.Map(it.fields, func(f field) *expr { return f.expr })...)
}

// columnRef resolves a column, or a whole row.
func (b *binder) columnRef(s *scope, ref *pg.ColumnRef) *expr {
	names := tree.Words(ref.Fields)
	var e *expr
	var home *scope
	if len(names) == 1 {
		e, home = b.unqualified(s, names[0])
	} else {
		e, home = b.qualified(s, names[:len(names)-1], names[len(names)-1], isStar(ref))
	}
	if e == nil {
		return opaque()
	}
	b.refer(s, home, e)
	b.remember(ref, e)
	return e
}

func (b *binder) remember(ref *pg.ColumnRef, e *expr) {
	if b.inQueryText() {
		b.columnRefs = append(b.columnRefs, boundRef{ref, e})
	}
}

// refer makes each level between a use and the column's home correlated.
func (b *binder) refer(from, home *scope, e *expr) {
	b.spend(e.size)
	for ; from.level != home.level; from = from.parent {
		from.level.outerColumns = appendNew(from.level.outerColumns, e)
	}
}

func (b *binder) qualified(s *scope, qualifier []string, name string, star bool) (*expr, *scope) {
	it, home := s.item(qualifier)
	if it == nil {
		b.failUnlessVariable("%s is not a table in the FROM clause", quote.Ident(qualifier[len(qualifier)-1]))
		return nil, nil
	}
	if star {
		return it.wholeRow(), home
	}
	e := it.field(name)
	if e == nil {
		b.fail("column %s does not exist", quote.Qualified(it.name, name))
	}
	return e, home
}

func (b *binder) unqualified(s *scope, name string) (*expr, *scope) {
	for home := s; home != nil; home = home.parent {
		switch e, count := home.field(name); {
		case count > 1:
			b.fail("column %s is ambiguous", quote.Ident(name))
			return nil, nil
		case count == 1:
			return e, home
		}
	}
	if it, home := s.item([]string{name}); it != nil {
		return it.wholeRow(), home
	}
	for home := s; home != nil; home = home.parent {
		if e := home.unlisted(name); e != nil {
			return e, home
		}
	}
	b.failUnlessVariable("column %s does not exist%s", quote.Ident(name), s.searched())
	return nil, nil
}

func (b *binder) failUnlessVariable(format string, args ...any) {
	if !b.variables {
		b.fail(format, args...)
	}
}

// unlisted finds a system column, or assumes a column of the one item that might have it.
func (s *scope) unlisted(name string) *expr {
	candidates := slices.DeleteFunc(slices.Clone(s.items), func(it *item) bool {
		return it.qualifiedOnly && it.open() || it.relation == nil ||
			!it.open() && (it.relation.access == nil || !slices.Contains(systemColumns, name))
	})
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		return candidates[0].unlisted(name)
	}
	return unattributed(name)
}

// unattributed is a column that could belong to any of several relations.
func unattributed(name string) *expr {
	return new(relation).addColumn(name, unknownType, 1)
}

func (s *scope) searched() string {
	var names []string
	for _, it := range s.items {
		if it.name != "" {
			names = append(names, quote.Ident(it.name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " in " + strings.Join(names, ", ")
}

// star expands * or t.* into the level's outputs.
func (b *binder) star(s *scope, ref *pg.ColumnRef) {
	items, home := s.items, s
	qualifier := tree.Words(ref.Fields[:len(ref.Fields)-1])
	if len(qualifier) > 0 {
		var it *item
		if it, home = s.item(qualifier); it == nil {
			b.qualified(s, qualifier, "", true)
			return
		}
		items = []*item{it}
	}
	for _, it := range items {
		if it.qualifiedOnly && len(qualifier) == 0 {
			continue
		}
		for _, f := range it.fields {
			b.refer(s, home, f.expr)
		}
		s.level.outputs = append(s.level.outputs, it.fields...)
		if it.open() {
			s.level.open = it.relation
		}
	}
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

func qualifiedName(nodes []*pg.Node) catalog.Name {
	return catalog.Name{Schema: tree.LastWord(nodes[:len(nodes)-1]), Name: tree.LastWord(nodes)}
}

// objectSQL spells a name, leaving out the schema of a built-in object.
func objectSQL(name catalog.Name) string {
	if name.Schema == "pg_catalog" {
		name.Schema = ""
	}
	return name.SQL()
}
