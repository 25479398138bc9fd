package doblock

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// systemView presents the catalog as one of the server's own tables or views.
type systemView struct {
	// byOID and byName list the columns that hold the OID or the bare name of a table, or of
	// one of its parts. A condition on one spares a pass over all tables.
	byOID, byName string
	perTable      func(*script, *catalog.Table) []record
	// others gives the rows that belong to no table.
	others func(s *script, name string) []record
}

func (s *script) systemRows(relation *pg.RangeVar, outer *frame, conditions []*pg.Node) selection {
	name := catalog.RelationName(relation).BuiltIn().Written()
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
		if wanted := s.requiredValue(catalog.Name{Schema: alias, Name: column}, outer, conditions); wanted != "" {
			return catalog.ParseName(wanted).Name
		}
	}
	for column := range strings.FieldsSeq(view.byName) {
		if wanted := s.requiredValue(catalog.Name{Schema: alias, Name: column}, outer, conditions); wanted != "" {
			return quote.Clip(wanted, quote.MaxNameBytes)
		}
	}
	return ""
}

func (s *script) requiredValue(column catalog.Name, outer *frame, conditions []*pg.Node) string {
	for _, condition := range conditions {
		equality := condition.GetAExpr()
		if equality.GetKind() != pg.A_Expr_Kind_AEXPR_OP || catalog.DottedName(equality.Name).Name != "=" {
			continue
		}
		for _, sides := range [][2]*pg.Node{{equality.Lexpr, equality.Rexpr}, {equality.Rexpr, equality.Lexpr}} {
			if named := catalog.DottedName(sides[0].GetColumnRef().GetFields()); named == column || named == (catalog.Name{Name: column.Name}) {
				if wanted := s.eval(sides[1], outer); wanted.plain() {
					return wanted.text
				}
			}
		}
	}
	return ""
}

func inAnySchema[T catalog.Object](s *script, name string) []T {
	if name == "" {
		return catalog.All[T](s.Catalog)
	}
	return catalog.OfType[T](s.Named(name))
}

func (s *script) tablesHolding(name string) []*catalog.Table {
	if name == "" {
		return s.Tables()
	}
	var tables []*catalog.Table
	for _, o := range s.Named(name) {
		if table := catalog.Describe(o).Table; table != nil {
			tables = lists.With(tables, table)
			for _, parent := range table.Parents() {
				tables = lists.With(tables, parent)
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

func each[T any](items func(*catalog.Table) []T, convert func(*script, *catalog.Table, T) record) func(*script, *catalog.Table) []record {
	return func(s *script, t *catalog.Table) []record {
		return tree.Map(items(t), func(item T) record { return convert(s, t, item) })
	}
}

func ofKinds(kinds ...catalog.Kind) func(*catalog.Table) []*catalog.Table {
	return func(t *catalog.Table) []*catalog.Table {
		if slices.Contains(kinds, t.Kind) {
			return []*catalog.Table{t}
		}
		return nil
	}
}
