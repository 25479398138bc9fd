package bind

import (
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// scope is what one query level can name.
type scope struct {
	outer *scope
	items []*fromItem
	// fields are what an unqualified name or a star sees.
	fields []*field
	// open is set when some item's columns are not known.
	open bool
	ctes map[string]*fromItem
}

// fromItem is a table, subquery, function or join under its alias.
type fromItem struct {
	alias  string
	Fields []*field
	Open   bool
	// home is set for the table that a constraint, index or policy belongs to.
	home *catalog.Table
	// wrap puts a table inside a subquery that keeps its columns' names, so that a USING join survives a rename.
	wrap    func()
	wrapped bool
}

// field is one column of a fromItem.
type field struct {
	Name string
	Typ  catalog.Type
	// item is nil for the merged column of a USING join.
	item   *fromItem
	column *catalog.Column
	// aliased is set where the query gives the column a name of its own.
	aliased bool
	used    bool
}

func tableItem(table *catalog.Table, alias string) *fromItem {
	item := &fromItem{alias: alias, Open: table.ColumnsUnknown}
	item.Fields = make([]*field, len(table.Columns))
	for i, column := range table.Columns {
		item.Fields[i] = &field{Name: column.Name, Typ: column.Type, item: item, column: column}
	}
	return item
}

func homeItem(table *catalog.Table) *fromItem {
	item := tableItem(table, table.Name.Name)
	item.home = table
	return item
}

// DerivedItem offers the outputs of a subquery, CTE or join under an alias.
func DerivedItem(alias string, outputs *fromItem, names []string) *fromItem {
	item := &fromItem{alias: alias, Open: outputs.Open}
	for _, output := range outputs.Fields {
		item.Fields = append(item.Fields, &field{Name: output.Name, Typ: output.Typ, item: item})
	}
	item.nameFields(names)
	return item
}

func (item *fromItem) nameFields(names []string) {
	for i, name := range names {
		if i == len(item.Fields) {
			item.Fields = append(item.Fields, &field{item: item})
		}
		item.Fields[i].Name, item.Fields[i].aliased = name, true
	}
}

func fieldNamed(fields []*field, name string) *field {
	return lists.First(fields, func(f *field) bool { return f.Name == name })
}

func (s *scope) add(item *fromItem) {
	s.items = append(s.items, item)
	s.fields = append(s.fields, item.Fields...)
	s.open = s.open || item.Open
}

func (s *scope) item(alias string) *fromItem {
	for ; s != nil; s = s.outer {
		if item := lists.First(s.items, func(item *fromItem) bool { return item.alias == alias }); item != nil {
			return item
		}
	}
	return nil
}

func (s *scope) cte(name string) *fromItem {
	for ; s != nil; s = s.outer {
		if item := s.ctes[name]; item != nil {
			return item
		}
	}
	return nil
}

// resolve finds a column. When it finds none, certain says whether there is none.
func (s *scope) resolve(alias, name string) (found *field, certain bool) {
	if alias != "" {
		if item := s.item(alias); item != nil {
			return fieldNamed(item.Fields, name), !item.Open
		}
		return nil, false
	}
	for ; s != nil; s = s.outer {
		if found := fieldNamed(s.fields, name); found != nil || s.open {
			return found, !s.open
		}
	}
	return nil, true
}

// needsQualifier holds where a column added to some other table could later capture the bare name.
func (s *scope) needsQualifier(f *field) bool {
	if f.item == nil || f.item.alias == "" || s.item(f.item.alias) != f.item {
		return false
	}
	return len(s.items) != 1 || s.items[0] != f.item
}
