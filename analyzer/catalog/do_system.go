package catalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// systemView presents the catalog as one of the server's own tables or views.
type systemView struct {
	// byOID and byName list the columns that hold the OID or the bare name of a table, or of
	// one of its parts. A condition on one spares a pass over all tables.
	byOID, byName string
	perTable      func(*script, *Table) []record
	// others gives the rows that belong to no table.
	others func(s *script, name string) []record
}

func (s *script) systemRows(relation *pg.RangeVar, outer *frame, conditions []*pg.Node) selection {
	name := relationName(relation).builtIn().written()
	view, ok := systemViews[name]
	if !ok {
		return selection{}
	}
	wanted := s.wantedName(view, aliasOf(relation), outer, conditions)
	var records []record
	if view.others != nil {
		records = view.others(s, wanted)
	}
	if view.perTable != nil {
		for _, table := range s.tablesHolding(wanted) {
			records = append(records, view.perTable(s, table)...)
		}
	}
	s.steps += len(records)
	s.step()
	return selection{tree.Map(records, func(r record) *frame {
		return &frame{outer: outer, alias: aliasOf(relation), get: r.get, whole: r}
	}), true}
}

// wantedName returns the name that rows must have to do with to meet the conditions, or "" for any.
func (s *script) wantedName(view systemView, alias string, outer *frame, conditions []*pg.Node) string {
	for column := range strings.FieldsSeq(view.byOID) {
		if wanted := s.requiredValue(Name{alias, column}, outer, conditions); wanted != "" {
			return parseName(wanted).Name
		}
	}
	for column := range strings.FieldsSeq(view.byName) {
		if wanted := s.requiredValue(Name{alias, column}, outer, conditions); wanted != "" {
			return quote.Clip(wanted, quote.MaxNameBytes)
		}
	}
	return ""
}

func (s *script) requiredValue(column Name, outer *frame, conditions []*pg.Node) string {
	for _, condition := range conditions {
		equality := condition.GetAExpr()
		if equality.GetKind() != pg.A_Expr_Kind_AEXPR_OP || dotted(equality.Name).Name != "=" {
			continue
		}
		for _, sides := range [][2]*pg.Node{{equality.Lexpr, equality.Rexpr}, {equality.Rexpr, equality.Lexpr}} {
			if named := dotted(sides[0].GetColumnRef().GetFields()); named == column || named == (Name{Name: column.Name}) {
				if wanted := s.eval(sides[1], outer); wanted.plain() {
					return wanted.text
				}
			}
		}
	}
	return ""
}

// inAnySchema returns the objects of a name, or all of them.
func inAnySchema[T any](s *script, objects map[Name]T, name string) []T {
	if name == "" {
		return sortedByName(objects)
	}
	var found []T
	for _, schema := range append(s.Schemas(), &Schema{Name: temporarySchema}) {
		if object, ok := objects[Name{schema.Name, name}]; ok {
			found = append(found, object)
		}
	}
	return found
}

func (s *script) tablesHolding(name string) []*Table {
	tables := inAnySchema(s, s.tables, name)
	if name == "" {
		return tables
	}
	for _, table := range tables {
		tables = append(tables, table.parents()...)
	}
	for _, index := range inAnySchema(s, s.indexes, name) {
		tables = append(tables, index.Table)
	}
	for _, constraint := range slices.Concat(inAnySchema(s, s.constraints, name)...) {
		tables = append(tables, constraint.Table)
	}
	seen := map[*Table]bool{nil: true}
	return slices.DeleteFunc(append(tables, s.partNames[name]...), func(table *Table) bool {
		defer func() { seen[table] = true }()
		return seen[table] || table.dropped
	})
}

// columns makes a record from a list of names and their values.
func columns(names string, values ...value) record {
	r := make(record, 0, len(values))
	for name := range strings.FieldsSeq(names) {
		r = append(r, namedValue{name, values[len(r)]})
	}
	return r
}

func each[T any](items func(*Table) []T, convert func(*script, *Table, T) record) func(*script, *Table) []record {
	return func(s *script, t *Table) []record {
		return tree.Map(items(t), func(item T) record { return convert(s, t, item) })
	}
}

func ofKinds(kinds ...Kind) func(*Table) []*Table {
	return func(t *Table) []*Table {
		if slices.Contains(kinds, t.Kind) {
			return []*Table{t}
		}
		return nil
	}
}

func (t *Table) columnList() []*Column         { return t.Columns }
func (t *Table) constraintList() []*Constraint { return t.Constraints }
func (t *Table) indexList() []*Index           { return t.Indexes }
func (t *Table) triggerList() []*Trigger       { return t.Triggers }
func (t *Table) policyList() []*Policy         { return t.Policies }
