package doblock

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// systemTables are the system catalogs and views that migrations commonly test before they change something.
// A query of any other, or of a column that row does not give, has an unknown result. Each is listed with the
// columns that hold the name or OID of an object or its table: an equality on one avoids a pass over all objects.
var systemTables = map[string][]string{
	"pg_class": {"oid", "relname"}, "pg_attribute": {"attrelid"}, "pg_constraint": {"conrelid", "conname"},
	"pg_index": {"indrelid", "indexrelid"}, "pg_inherits": {"inhparent", "inhrelid"},
	"pg_trigger": {"tgrelid", "tgname"}, "pg_type": {"oid", "typname"}, "pg_enum": {"enumtypid"},
	"pg_proc": {"proname"}, "pg_extension": {"extname"}, "pg_namespace": nil,
	"pg_tables": {"tablename"}, "pg_indexes": {"tablename", "indexname"}, "pg_policies": {"tablename", "policyname"},
	"information_schema.tables": {"table_name"}, "information_schema.views": {"table_name"},
	"information_schema.columns":           {"table_name"},
	"information_schema.table_constraints": {"table_name", "constraint_name"},
}

func (s *script) systemRows(name catalog.Name, alias string, outer *frame, conditions []*pg.Node) rows {
	keys, ok := systemTables[name.BuiltIn().Written()]
	if !ok {
		return rows{}
	}
	found := rows{certain: true}
	if name.Name == "pg_namespace" {
		for _, schema := range s.Schemas() {
			found.rows = append(found.rows, record{{"oid", text(schema.Name)}, {"nspname", text(schema.Name)}})
		}
		return found
	}
	for _, o := range s.candidates(s.requiredName(alias, keys, outer, conditions)) {
		if enum, ok := o.(*catalog.UserType); ok && name.Name == "pg_enum" {
			for _, label := range enum.Labels {
				found.rows = append(found.rows,
					record{{"enumtypid", text(enum.Name.SQL())}, {"enumlabel", text(label)}})
			}
		} else if child, ok := o.(*catalog.Table); ok && name.Name == "pg_inherits" {
			for _, parent := range child.Parents() {
				found.rows = append(found.rows,
					record{{"inhrelid", s.oid(child.Name)}, {"inhparent", s.oid(parent.Name)}})
			}
		} else if row := s.row(name.Name, o); row != nil {
			found.rows = append(found.rows, row)
		}
	}
	return found
}

// requiredName returns the object name that the conditions demand in one of the key columns, or "".
func (s *script) requiredName(alias string, keys []string, outer *frame, conditions []*pg.Node) string {
	for _, condition := range conditions {
		column, operator, other := tree.Compared(condition, func(node *pg.Node) bool {
			name := tree.RefName(node)
			return slices.Contains(keys, tree.ColumnName(node)) && (len(name) == 1 || name[0] == alias)
		})
		if operator != "=" {
			continue
		}
		if wanted := s.eval(other, outer); wanted.plain() && strings.HasSuffix(tree.ColumnName(column), "name") {
			return quote.Clip(wanted.text, quote.MaxNameBytes)
		} else if wanted.plain() {
			return catalog.ParseName(wanted.text).Name
		}
	}
	return ""
}

// candidates returns the objects of a name and, for a table, its parts and children. For "" it returns all objects.
func (s *script) candidates(name string) []catalog.Object {
	objects := s.Named(name)
	if name == "" {
		objects = catalog.All[catalog.Object](s.Catalog)
	}
	for _, table := range catalog.OfType[*catalog.Table](objects) {
		if objects = append(objects, catalog.AsObjects(table.Columns)...); name != "" {
			objects = slices.Concat(objects, catalog.PartsOf(table), catalog.AsObjects(table.Children()))
		}
	}
	seen := map[catalog.Object]bool{}
	return slices.DeleteFunc(objects, func(o catalog.Object) bool {
		defer func() { seen[o] = true }()
		return seen[o]
	})
}

var (
	relationKinds = map[catalog.Kind]string{
		catalog.PlainTable: "r", catalog.View: "v", catalog.MaterializedView: "m", catalog.ForeignTable: "f",
	}
	constraintTypes = map[catalog.ConstraintKind]string{
		catalog.PrimaryKey: "p", catalog.Unique: "u", catalog.ForeignKey: "f", catalog.Check: "c",
		catalog.Exclusion: "x",
	}
)

// row returns an object's row in a system table, or nil. The name of an object stands for its OID.
func (s *script) row(system string, o catalog.Object) record {
	full, table := catalog.NameOf(o), catalog.Describe(o).Table
	name, schema, relation := text(full.Name), text(full.Schema), text("-")
	var row record
	if table != nil {
		schema, relation = text(table.Name.Schema), s.oid(table.Name)
		row = record{{"schemaname", schema}, {"table_schema", schema}}
		row = append(row, field{"tablename", text(table.Name.Name)}, field{"table_name", text(table.Name.Name)})
	}
	in := func(fields record, tables ...string) record {
		if !slices.Contains(tables, system) {
			return nil
		}
		return append(fields, row...)
	}
	if system == "pg_class" {
		return s.classRow(o)
	}
	switch o := o.(type) {
	case *catalog.Table:
		switch {
		case system == "pg_type":
			return record{
				{"oid", text(full.SQL())}, {"typname", name}, {"typnamespace", schema}, {"typtype", text("c")},
			}
		case o.Kind == catalog.PlainTable:
			return in(record{{"table_type", text("BASE TABLE")}}, "tables", "pg_tables")
		case o.Kind == catalog.View:
			return in(record{{"table_type", text("VIEW")}, {"view_definition", viewDefinition(o)}}, "tables", "views")
		case o.Kind == catalog.ForeignTable:
			return in(record{{"table_type", text("FOREIGN")}}, "tables")
		}
	case *catalog.Column:
		return in(append(columnRow(o), field{"attrelid", relation}), "pg_attribute", "columns")
	case *catalog.Constraint:
		referenced := text("-")
		if o.References != nil {
			referenced = s.oid(o.References.Name)
		}
		return in(record{
			{"conname", name}, {"connamespace", schema}, {"conrelid", relation}, {"confrelid", referenced},
			{"contype", text(constraintTypes[o.Kind])}, {"convalidated", truth(!o.NotValid)}, {"constraint_name", name},
			{"constraint_schema", schema}, {"constraint_type", text(strings.ToUpper(string(o.Kind)))},
		}, "pg_constraint", "table_constraints")
	case *catalog.Index:
		return in(record{
			{"indexname", name}, {"indexrelid", s.oid(full)}, {"indrelid", relation}, {"indisvalid", truth(!o.Invalid)},
			{"indisunique", truth(o.Unique)},
			{"indisprimary", truth(o.Constraint != nil && o.Constraint == table.PrimaryKey())},
		}, "pg_index", "pg_indexes")
	case *catalog.Trigger:
		return in(record{{"tgname", name}, {"tgrelid", relation}, {"tgisinternal", truth(false)}}, "pg_trigger")
	case *catalog.Policy:
		return in(record{{"policyname", name}}, "pg_policies")
	case *catalog.UserType:
		oid := text(full.SQL())
		return in(record{
			{"oid", oid}, {"typname", name}, {"typnamespace", schema}, {"typtype", text(o.Kind[:1])},
		}, "pg_type")
	case *catalog.Function:
		return in(record{{"proname", name}, {"pronamespace", schema}}, "pg_proc")
	case *catalog.Extension:
		return in(record{{"extname", name}, {"extnamespace", schema}}, "pg_extension")
	}
	return nil
}

func (s *script) classRow(o catalog.Object) record {
	name, kind, isPartition := catalog.NameOf(o), "S", false
	switch o := o.(type) {
	case *catalog.Table:
		if kind, isPartition = relationKinds[o.Kind], o.PartitionOf != nil; o.PartitionKey != nil {
			kind = "p"
		}
	case *catalog.Index:
		if kind, isPartition = "i", o.Parent != nil; o.Table.PartitionKey != nil {
			kind = "I"
		}
	case *catalog.Sequence:
	default:
		return nil
	}
	return record{
		{"oid", s.oid(name)}, {"relname", text(name.Name)}, {"relnamespace", text(name.Schema)},
		{"relkind", text(kind)}, {"relispartition", truth(isPartition)},
	}
}

func columnRow(c *catalog.Column) record {
	dataType, typeName, nullable, length := unknown, unknown, "YES", null
	switch _, standard := catalog.StandardNames[c.Type.Base]; {
	case c.Type.Array:
		dataType, typeName = text("ARRAY"), text("_"+c.Type.Base)
	case c.Type.Defined != nil && c.Type.Defined.Kind != catalog.DomainType:
		dataType, typeName = text("USER-DEFINED"), text(c.Type.Base)
	case standard || slices.Contains([]string{"uuid", "jsonb", "date", "bytea"}, c.Type.Base):
		sql := catalog.BuiltIn(c.Type.Base).SQL
		dataType, typeName = text(strings.Replace(sql, "bpchar", "character", 1)), text(c.Type.Base)
	}
	if c.NotNull {
		nullable = "NO"
	}
	if len(c.Type.Modifiers) > 0 && strings.HasSuffix(c.Type.Base, "char") {
		length = number(c.Type.Modifiers[0])
	}
	return record{
		{"attname", text(c.Name)}, {"attnum", number(slices.Index(c.Table.Columns, c) + 1)},
		{"attnotnull", truth(c.NotNull)}, {"attisdropped", truth(false)},
		{"column_name", text(c.Name)}, {"data_type", dataType}, {"udt_name", typeName},
		{"is_nullable", text(nullable)}, {"character_maximum_length", length},
	}
}

// oid is the text of a relation's OID as a regclass: qualified only where the search path does not find it.
func (s *script) oid(name catalog.Name) value {
	if catalog.NameOf(s.OnPath(s.Path).Relation(catalog.Name{Name: name.Name})) == name {
		return text(catalog.RegclassPart(name.Name))
	}
	return text(catalog.RegclassText(name))
}

func (s *script) toRegclass(literal string) value {
	name := catalog.ParseName(literal)
	if relation := s.Lookup().Relation(name); relation != nil {
		return s.oid(catalog.NameOf(relation))
	}
	if catalog.IsSystemRelation(name) {
		return unknown
	}
	return null
}

// toRegtype knows only the types that the schema declares, since migrations do not test for built-in ones.
func (s *script) toRegtype(literal string) value {
	if declared := s.Lookup().Type(catalog.ParseName(literal)); declared != nil {
		return text(declared.Name.SQL())
	}
	return null
}

func viewDefinition(view *catalog.Table) value {
	if view == nil || view.Query == nil || view.Verbatim != "" || !view.NamesItsColumns() {
		return unknown
	}
	return text(view.Query.SQL())
}
