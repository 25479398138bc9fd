package resolve

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// SystemColumn is the Index of ctid and the other system columns.
const SystemColumn = -1

var systemColumns = []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid", "ybctid"}

// scope holds the names that an expression can see.
type scope struct {
	parent *scope
	level  *Level
	items  []*item
	ctes   []*CTE
	// namedWindows are those of the WINDOW clause.
	namedWindows []*pg.Node
}

// item is a FROM item, or a join of them, under the name that the query uses.
type item struct {
	name   string
	schema string
	// listed holds the columns. For a table it stays nil until all are needed, since tables can be wide.
	listed []column
	// relation supplies the system columns, and the unknown ones when it is open.
	relation *Relation
	// qualifiedOnly is set once a join stands in for the item's unqualified columns.
	qualifiedOnly bool
}

// column is a column of an item. Its zero value is no column.
type column struct {
	Field
	// owner is the item whose name qualifies it. It is nil for a column that USING merges.
	owner   *item
	renamed bool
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

// expose adds a relation to the scope under its alias, or else under the name.
func (s *scope) expose(r *Relation, name string, alias *pg.Alias) *item {
	it := &item{name: name, relation: r}
	if r.Table == nil {
		it.columns()
	}
	it.rename(alias)
	s.items = append(s.items, it)
	return it
}

func (it *item) rename(alias *pg.Alias) {
	it.name = cmp.Or(alias.GetAliasname(), it.name)
	for i, name := range tree.Words(alias.GetColnames()) {
		if columns := it.columns(); i < len(columns) {
			columns[i].Name, columns[i].renamed = name, true
		}
	}
}

func (s *scope) cte(name string) *CTE {
	for ; s != nil; s = s.parent {
		for _, c := range s.ctes {
			if c.Name == name {
				return c
			}
		}
	}
	return nil
}

func (s *scope) item(qualifier ...string) (*item, *scope) {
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

// find returns the first unqualified column of that name among the scope's own items, and how many there are.
func (s *scope) find(name string) (found column, count int) {
	for _, it := range s.items {
		if !it.qualifiedOnly {
			c, matches := it.find(name)
			found, count = cmp.Or(found, c), count+matches
		}
	}
	return found, count
}

func (it *item) open() bool { return it.relation != nil && it.relation.Open }

func (it *item) columnAt(i int) column {
	e := it.relation.Column(i)
	return column{Field: Field{Name: e.Name, Expr: e}, owner: it}
}

func (it *item) columns() []column {
	if it.listed == nil && it.relation != nil {
		it.listed = make([]column, len(it.relation.columns))
		for i := range it.listed {
			it.listed[i] = it.columnAt(i)
		}
	}
	return it.listed
}

func (it *item) find(name string) (found column, count int) {
	if it.listed == nil && it.relation != nil {
		i := slices.IndexFunc(it.relation.Table.Columns, func(c *catalog.Column) bool { return c.Name == name })
		if i >= 0 {
			return it.columnAt(i), 1
		}
	}
	for _, c := range it.listed {
		if c.Name == name {
			found, count = cmp.Or(found, c), count+1
		}
	}
	return found, count
}

// column also finds a system column, and assumes that an open relation has any other.
func (it *item) column(name string) column {
	c, count := it.find(name)
	switch {
	case count > 0:
		return c
	case it.hasSystemColumn(name):
		c.Expr = NewExpr(Column, name, catalog.UnknownType)
		c.Index, c.Relation = SystemColumn, it.relation
	case it.open():
		c.Expr = it.relation.assume(name)
	}
	c.Name, c.owner = name, it
	return c
}

func (it *item) hasSystemColumn(name string) bool {
	return it.relation != nil && it.relation.Table != nil && slices.Contains(systemColumns, name)
}

func (it *item) wholeRow() Reference {
	row := NewOpaque(lists.Map(it.columns(), func(c column) *Expr { return c.Expr })...)
	return Reference{Field: Field{Expr: row}, WholeRow: it.relation}
}

// reference describes a column as the scope sees it.
func (s *scope) reference(c column) Reference {
	ref := Reference{Field: c.Field, Renamed: c.renamed}
	if c.owner != nil && c.owner.name != "" {
		if visible, _ := s.item(c.owner.name); visible == c.owner {
			ref.Qualifier, ref.Alone = c.owner.name, len(s.items) == 1 && s.items[0] == c.owner
		}
	}
	return ref
}

// columnRef resolves a column, or a whole row.
func (b *binder) columnRef(s *scope, node *pg.ColumnRef) *Expr {
	names := tree.Words(node.Fields)
	var ref Reference
	var home *scope
	if last := len(names) - 1; last == 0 {
		ref, home = b.unqualified(s, names[0])
	} else {
		ref, home = b.qualified(s, names[:last], names[last])
	}
	if ref.Expr == nil {
		return NewOpaque()
	}
	b.correlate(s, home, ref.Expr)
	if b.inOwnText() {
		b.Columns[node] = ref
	}
	return ref.Expr
}

// correlate records a column in each level between the one that uses it and the one that supplies it.
func (b *binder) correlate(from, home *scope, e *Expr) {
	b.spend(e.size)
	for ; from.level != home.level; from = from.parent {
		from.level.OuterColumns = lists.With(from.level.OuterColumns, e)
	}
}

// qualified resolves table.name. The name of a star is empty.
func (b *binder) qualified(s *scope, qualifier []string, name string) (Reference, *scope) {
	it, home := s.item(qualifier...)
	switch {
	case it == nil:
		b.failUnlessVariable("%s is not a table in the FROM clause", quote.Ident(qualifier[len(qualifier)-1]))
		return Reference{}, nil
	case name == "":
		return it.wholeRow(), home
	}
	c := it.column(name)
	if c.Expr == nil {
		b.Undefined = cmp.Or(b.Undefined, name)
		b.fail("column %s does not exist", quote.Qualified(it.name, name))
	}
	c.owner = it
	ref := s.reference(c)
	ref.Alone = ref.Alone && !it.open()
	return ref, home
}

func (b *binder) unqualified(s *scope, name string) (Reference, *scope) {
	passedOpen := false
	for home := s; home != nil; home = home.parent {
		c, count := home.find(name)
		if count > 1 {
			b.fail("column %s is ambiguous", quote.Ident(name))
		}
		if count > 0 {
			ref := s.reference(c)
			ref.Guessed = passedOpen || count > 1
			return ref, home
		}
		passedOpen = passedOpen || slices.ContainsFunc(home.items, (*item).open)
	}
	if it, home := s.item(name); it != nil {
		return it.wholeRow(), home
	}
	for home := s; home != nil; home = home.parent {
		if e := home.unlisted(name); e != nil {
			return Reference{Field: Field{Name: name, Expr: e}, Guessed: true}, home
		}
	}
	b.Undefined = cmp.Or(b.Undefined, name)
	b.failUnlessVariable("column %s does not exist%s", quote.Ident(name), s.searched())
	return Reference{}, nil
}

func (b *binder) failUnlessVariable(format string, args ...any) {
	if !b.Variables {
		b.fail(format, args...)
	}
}

// unlisted finds a system column, or assumes a column of the one item that might have it.
func (s *scope) unlisted(name string) *Expr {
	candidates := slices.DeleteFunc(slices.Clone(s.items), func(it *item) bool {
		return it.qualifiedOnly && it.open() || !it.open() && !it.hasSystemColumn(name)
	})
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		return candidates[0].column(name).Expr
	}
	return unattributed(name)
}

// unattributed is a column that could belong to any of several relations.
func unattributed(name string) *Expr {
	return new(Relation).addColumn(name, catalog.UnknownType, 1)
}

// searched names the scope's items, for an error.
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
func (b *binder) star(s *scope, node *pg.ColumnRef) {
	items, home := slices.DeleteFunc(slices.Clone(s.items), func(it *item) bool { return it.qualifiedOnly }), s
	if qualifier := tree.Words(node.Fields[:len(node.Fields)-1]); len(qualifier) > 0 {
		var it *item
		if it, home = s.item(qualifier...); it == nil {
			b.qualified(s, qualifier, "")
			s.level.open = &Relation{Level: s.level, Open: true}
			return
		}
		items = []*item{it}
	}
	var refs []Reference
	for _, it := range items {
		for _, c := range it.columns() {
			b.correlate(s, home, c.Expr)
			s.level.Outputs = append(s.level.Outputs, c.Field)
			if b.recordsDetails() {
				refs = append(refs, s.reference(c))
			}
		}
		if it.open() {
			s.level.open = it.relation
		}
	}
	if b.recordsDetails() && !slices.ContainsFunc(items, (*item).open) {
		b.Stars[node] = refs
	}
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
