package doblock

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// systemViews holds what guards ask about. A column that is not listed is unknown, and so is
// any other table, such as pg_roles.
var systemViews map[string]systemView

func init() {
	systemViews = map[string]systemView{
		"pg_class":      {"oid", "relname", classRows, sequenceClassRows},
		"pg_attribute":  {"attrelid", "", each(func(t *catalog.Table) []*catalog.Column { return t.Columns }, attributeRow), nil},
		"pg_constraint": {"conrelid", "conname", each(func(t *catalog.Table) []*catalog.Constraint { return t.Constraints }, constraintRow), domainConstraintRows},
		"pg_index":      {"indrelid indexrelid", "", each(func(t *catalog.Table) []*catalog.Index { return t.Indexes }, indexRow), nil},
		"pg_inherits":   {"inhparent inhrelid", "", inheritsRows, nil},
		"pg_trigger":    {"tgrelid", "tgname", each(func(t *catalog.Table) []*catalog.Trigger { return t.Triggers }, triggerRow), nil},
		"pg_policy":     {"polrelid", "polname", each(func(t *catalog.Table) []*catalog.Policy { return t.Policies }, policyRow), nil},
		"pg_policies":   {"", "tablename policyname", each(func(t *catalog.Table) []*catalog.Policy { return t.Policies }, policyRow), nil},
		"pg_indexes":    {"", "tablename indexname", each(func(t *catalog.Table) []*catalog.Index { return t.Indexes }, indexRow), nil},
		"pg_tables":     {"", "tablename", each(ofKinds(catalog.PlainTable), tableRow), nil},
		"pg_views":      {"", "viewname", each(ofKinds(catalog.View), viewRow), nil},
		"pg_matviews":   {"", "matviewname", each(ofKinds(catalog.MaterializedView), viewRow), nil},
		"pg_type":       {"oid", "typname", each(ofKinds(catalog.PlainTable, catalog.View, catalog.MaterializedView, catalog.ForeignTable), rowTypeRow), typeRows},

		"pg_enum":           {byOID: "enumtypid", others: enumRows},
		"pg_namespace":      {others: schemaRows},
		"pg_proc":           {byName: "proname", others: functionRows},
		"pg_extension":      {others: extensionRows},
		"pg_foreign_server": {others: serverRows},
		"pg_publication":    {others: publicationRows},

		"information_schema.tables":            {"", "table_name", each(ofKinds(catalog.PlainTable, catalog.View, catalog.ForeignTable), tableRow), nil},
		"information_schema.views":             {"", "table_name", each(ofKinds(catalog.View), viewRow), nil},
		"information_schema.columns":           {"", "table_name", each(func(t *catalog.Table) []*catalog.Column { return t.Columns }, columnRow), nil},
		"information_schema.table_constraints": {"", "table_name constraint_name", each(func(t *catalog.Table) []*catalog.Constraint { return t.Constraints }, constraintRow), nil},
		"information_schema.key_column_usage":  {"", "table_name constraint_name", keyColumnRows, nil},
		"information_schema.schemata":          {others: schemaRows},
		"information_schema.routines":          {byName: "routine_name", others: functionRows},
	}
}

var (
	relationKinds   = map[catalog.Kind]string{catalog.PlainTable: "r", catalog.View: "v", catalog.MaterializedView: "m", catalog.ForeignTable: "f"}
	tableTypes      = map[catalog.Kind]string{catalog.PlainTable: "BASE TABLE", catalog.View: "VIEW", catalog.ForeignTable: "FOREIGN"}
	constraintCodes = map[catalog.ConstraintKind]string{catalog.PrimaryKey: "p", catalog.Unique: "u", catalog.ForeignKey: "f", catalog.Check: "c", catalog.Exclusion: "x"}
)

func classRow(s *script, name catalog.Name, kind string, isPartition bool) record {
	return columns("oid relname relnamespace relkind relispartition", s.oid(name), text(name.Name), text(name.Schema), text(kind), truth(isPartition))
}

func classRows(s *script, t *catalog.Table) []record {
	kind, indexKind := relationKinds[t.Kind], "i"
	if t.PartitionKey != nil {
		kind, indexKind = "p", "I"
	}
	own := append(classRow(s, t.Name, kind, t.PartitionOf != nil), columns("relrowsecurity", truth(t.RowSecurity))...)
	return append(tree.Map(t.Indexes, func(i *catalog.Index) record { return classRow(s, i.FullName(), indexKind, i.Parent != nil) }), own)
}

func sequenceClassRows(s *script, name string) []record {
	return tree.Map(inAnySchema[*catalog.Sequence](s, name), func(sequence *catalog.Sequence) record { return classRow(s, sequence.Name, "S", false) })
}

func tableRow(_ *script, t, _ *catalog.Table) record {
	schema, name := text(t.Name.Schema), text(t.Name.Name)
	return columns("schemaname tablename table_schema table_name table_type rowsecurity", schema, name, schema, name, text(tableTypes[t.Kind]), truth(t.RowSecurity))
}

func viewRow(s *script, t, _ *catalog.Table) record {
	name, query := text(t.Name.Name), viewDefinition(t)
	return append(tableRow(s, t, t), columns("viewname matviewname definition view_definition", name, name, query, query)...)
}

func attributeRow(s *script, t *catalog.Table, c *catalog.Column) record {
	return columns("attrelid attname attnum attnotnull attisdropped", s.oid(t.Name), text(c.Name), number(slices.Index(t.Columns, c)+1), truth(c.NotNull), truth(false))
}

func columnRow(s *script, t *catalog.Table, c *catalog.Column) record {
	dataType, udt, nullable, length, defaulted := unknown, unknown, "YES", null, null
	switch _, standard := catalog.StandardNames[c.Type.Base]; {
	case c.Type.Array:
		dataType, udt = text("ARRAY"), text("_"+c.Type.Base)
	case standard || c.Type.Base == "uuid" || c.Type.Base == "jsonb" || c.Type.Base == "date" || c.Type.Base == "bytea":
		dataType, udt = text(strings.Replace(catalog.BuiltIn(c.Type.Base).SQL, "bpchar", "character", 1)), text(c.Type.Base)
	case c.Type.Defined != nil && c.Type.Defined.Kind != catalog.DomainType:
		dataType, udt = text("USER-DEFINED"), text(c.Type.Base)
	}
	if c.NotNull {
		nullable = "NO"
	}
	if len(c.Type.Modifiers) > 0 && strings.HasSuffix(c.Type.Base, "char") {
		length = number(c.Type.Modifiers[0])
	}
	if c.Default != nil {
		defaulted = unknown
	}
	return append(tableRow(s, t, t), columns("column_name data_type udt_name is_nullable character_maximum_length column_default",
		text(c.Name), dataType, udt, text(nullable), length, defaulted)...)
}

func constraintRow(s *script, t *catalog.Table, c *catalog.Constraint) record {
	name, schema, referenced := text(c.Name), text(t.Name.Schema), text("-")
	if c.References != nil {
		referenced = s.oid(c.References.Name)
	}
	return append(tableRow(s, t, t), columns("conname constraint_name connamespace constraint_schema conrelid confrelid contype constraint_type convalidated",
		name, name, schema, schema, s.oid(t.Name), referenced, text(constraintCodes[c.Kind]), text(strings.ToUpper(string(c.Kind))), truth(!c.NotValid))...)
}

func keyColumnRows(s *script, t *catalog.Table) []record {
	var records []record
	for _, c := range t.Constraints {
		for _, column := range c.Columns {
			if c.Kind != catalog.Check && c.Kind != catalog.Exclusion {
				records = append(records, append(constraintRow(s, t, c), namedValue{"column_name", text(column)}))
			}
		}
	}
	return records
}

func domainConstraintRows(s *script, name string) []record {
	var records []record
	for _, c := range inAnySchema[*catalog.Constraint](s, name) {
		if c.Domain != nil {
			records = append(records, columns("conname connamespace conrelid contype", text(c.Name), text(c.Domain.Name.Schema), text("-"), text("c")))
		}
	}
	return records
}

func indexRow(s *script, t *catalog.Table, i *catalog.Index) record {
	return append(tableRow(s, t, t), columns("indexname indexrelid indrelid indisunique indisprimary indisvalid",
		text(i.Name), s.oid(i.FullName()), s.oid(t.Name), truth(i.Unique), truth(i.Constraint != nil && i.Constraint.Kind == catalog.PrimaryKey), truth(!i.Invalid))...)
}

func inheritsRows(s *script, t *catalog.Table) []record {
	return tree.Map(t.Children(), func(child *catalog.Table) record {
		return columns("inhparent inhrelid", s.oid(t.Name), s.oid(child.Name))
	})
}

func triggerRow(s *script, t *catalog.Table, trigger *catalog.Trigger) record {
	return columns("tgname tgrelid tgisinternal", text(trigger.Name), s.oid(t.Name), truth(false))
}

func policyRow(s *script, t *catalog.Table, p *catalog.Policy) record {
	return append(tableRow(s, t, t), columns("policyname polname polrelid", text(p.Name), text(p.Name), s.oid(t.Name))...)
}

func typeRow(name catalog.Name, kind string) record {
	return columns("oid typname typnamespace typtype", text(name.SQL()), text(name.Name), text(name.Schema), text(kind[:1]))
}

func rowTypeRow(_ *script, t, _ *catalog.Table) record { return typeRow(t.Name, catalog.CompositeType) }

func typeRows(s *script, name string) []record {
	return tree.Map(inAnySchema[*catalog.UserType](s, name), func(t *catalog.UserType) record { return typeRow(t.Name, t.Kind) })
}

func enumRows(s *script, name string) []record {
	return slices.Concat(tree.Map(inAnySchema[*catalog.UserType](s, name), func(t *catalog.UserType) []record {
		return tree.Map(t.Labels, func(label string) record { return columns("enumtypid enumlabel", text(t.Name.SQL()), text(label)) })
	})...)
}

func schemaRows(s *script, _ string) []record {
	return tree.Map(s.Schemas(), func(schema *catalog.Schema) record {
		return columns("oid nspname schema_name", text(schema.Name), text(schema.Name), text(schema.Name))
	})
}

func functionRows(s *script, name string) []record {
	return tree.Map(inAnySchema[*catalog.Function](s, name), func(f *catalog.Function) record {
		name, schema := text(f.Name.Name), text(f.Name.Schema)
		return columns("proname routine_name pronamespace routine_schema", name, name, schema, schema)
	})
}

func extensionRows(s *script, _ string) []record {
	return tree.Map(s.Extensions, func(e *catalog.Extension) record {
		return columns("extname extnamespace", text(e.Name), text(e.Schema))
	})
}

func serverRows(s *script, _ string) []record {
	return tree.Map(s.Servers, func(server *catalog.Server) record { return columns("srvname", text(server.Name)) })
}

func publicationRows(s *script, _ string) []record {
	return tree.Map(s.Publications, func(p *catalog.Publication) record { return columns("pubname", text(p.Name)) })
}
