package schema

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// systemView presents the catalog as one of the server's own tables or views.
type systemView struct {
	// byOID and byName list the columns that hold the OID or the bare name of a table, or of
	// its partition, index or constraint. A condition on one spares a pass over all tables.
	byOID, byName string
	perTable      func(*script, *Table) []record
	// others gives the rows that belong to no table.
	others func(*script) []record
}

func (s *script) systemRows(relation *pg.RangeVar, outer *frame, conditions []*pg.Node) selection {
	name := relationName(relation).builtIn().written()
	view, ok := systemViews[name]
	if !ok {
		return selection{}
	}
	var records []record
	if view.others != nil {
		records = view.others(s)
	}
	if view.perTable != nil {
		for _, table := range s.candidates(view, aliasOf(relation), outer, conditions) {
			s.step()
			records = append(records, view.perTable(s, table)...)
		}
	}
	return selection{mapped(records, func(r record) *frame {
		return &frame{outer: outer, alias: aliasOf(relation), get: r.get, whole: r}
	}), true}
}

// candidates returns the tables whose rows can meet the conditions.
func (s *script) candidates(view systemView, alias string, outer *frame, conditions []*pg.Node) []*Table {
	for _, condition := range conditions {
		equality := condition.GetAExpr()
		if equality.GetKind() != pg.A_Expr_Kind_AEXPR_OP || dotted(equality.Name).Name != "=" {
			continue
		}
		for _, sides := range [][2]*pg.Node{{equality.Lexpr, equality.Rexpr}, {equality.Rexpr, equality.Lexpr}} {
			column := dotted(sides[0].GetColumnRef().GetFields())
			byOID := slices.Contains(strings.Fields(view.byOID), column.Name)
			if column.Schema != "" && column.Schema != alias || !byOID && !slices.Contains(strings.Fields(view.byName), column.Name) {
				continue
			}
			if wanted := s.eval(sides[1], outer); wanted.plain() && byOID {
				return s.tablesHolding(parseName(wanted.text).Name)
			} else if wanted.plain() {
				return s.tablesHolding(wanted.text)
			}
		}
	}
	return s.Tables()
}

func (s *script) tablesHolding(name string) []*Table {
	var tables []*Table
	for _, schema := range append(s.Schemas(), &Schema{Name: temporarySchema}) {
		full := Name{schema.Name, clip(name, maxNameBytes)}
		if table := s.tables[full]; table != nil {
			tables = append(tables, table)
			tables = append(tables, table.parents()...)
		}
		if index := s.indexes[full]; index != nil {
			tables = including(tables, index.Table)
		}
		for _, constraint := range s.constraints[full] {
			if constraint.Table != nil {
				tables = including(tables, constraint.Table)
			}
		}
	}
	return tables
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
		return mapped(items(t), func(item T) record { return convert(s, t, item) })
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
