package extension

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// indexHypertable adds the indexes that create_hypertable builds by default.
func (c call) indexHypertable(table *catalog.Table) {
	time := c.argument(1, "time_column_name", "dimension")
	space, wanted := c.argument(2, "partitioning_column"), c.argument(7, "create_default_indexes")
	if table.Column(space) == nil {
		// In the form that takes a dimension, the third argument is create_default_indexes.
		space, wanted = "", cmp.Or(wanted, space)
	}
	if wanted != "" && !catalog.IsTrue(wanted) {
		return
	}
	addDefaultIndex(c.Session, table, "", time)
	if space != "" {
		addDefaultIndex(c.Session, table, space, time)
	}
}

// addDefaultIndex adds an index on (first, time DESC), or on time alone, unless one has those columns.
func addDefaultIndex(s *session.Session, table *catalog.Table, first, time string) *catalog.Index {
	columns := lists.Without([]string{first, time}, "")
	exists := slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return slices.Equal(lists.Map(index.Keys, func(key catalog.IndexKey) string { return key.Column }), columns)
	})
	if exists || table.Column(time) == nil {
		return &catalog.Index{}
	}
	keys := quote.Ident(time) + " DESC"
	if first != "" {
		keys = quote.Ident(first) + ", " + keys
	}
	name := ""
	if table.ManagedAs.Kind == catalog.ContinuousAggregate {
		// The real index is in TimescaleDB's schema, so it must not take a name that the user may choose.
		name = quote.Ident(catalog.ImplicitName("_materialized_"+table.Name.Name, columns, "idx"))
	}
	node, _ := tree.Parse("CREATE INDEX " + name + " ON " + table.Name.SQL() + " (" + keys + ")")
	relations.CreateIndex(s, node.GetIndexStmt())
	index := table.Indexes[len(table.Indexes)-1]
	index.Tablespace = table.Tablespace
	return index
}

// Created follows the TimescaleDB options of a table or materialized view that was just created.
func Created(s *session.Session, table *catalog.Table) {
	if table == nil || len(table.Options) == 0 {
		return
	}
	option := func(name, fallback string) string {
		for _, o := range table.Options {
			if o.Name == "timescaledb."+name || o.Name == "tsdb."+name {
				return cmp.Or(o.Value, "true")
			}
		}
		return fallback
	}
	switch {
	case catalog.IsTrue(option("hypertable", "false")):
		table.ManagedAs.Kind = catalog.Hypertable
		time := option("partition_column", option("partitioning_column", ""))
		isTimestamp := func(c *catalog.Column) bool {
			return c.Type.Base == "timestamp" || c.Type.Base == "timestamptz"
		}
		if column := lists.First(table.Columns, isTimestamp); time == "" && column != nil {
			time = column.Name
		}
		if catalog.IsTrue(option("create_default_indexes", "true")) {
			addDefaultIndex(s, table, "", time).ComesWithTable = true
		}
	case catalog.IsTrue(option("continuous", "false")) && table.Query != nil:
		table.ManagedAs.Kind = catalog.ContinuousAggregate
		bucket, others := groupedColumns(table)
		addDefaultIndex(s, table, "", bucket).ComesWithTable = true
		for _, column := range others {
			if catalog.IsTrue(option("create_group_indexes", "true")) {
				addDefaultIndex(s, table, column, bucket).ComesWithTable = true
			}
		}
	}
}

// groupedColumns returns the columns of a continuous aggregate that it groups by: its time bucket, and the others.
func groupedColumns(view *catalog.Table) (bucket string, others []string) {
	query := view.Query.Tree().GetSelectStmt()
	for i, target := range query.GetTargetList()[:min(len(view.Columns), len(query.GetTargetList()))] {
		value := target.GetResTarget().GetVal()
		text, _ := tree.Deparse(value)
		isTarget := func(item *pg.Node) bool {
			position, isPosition := tree.Integer(item)
			written, _ := tree.Deparse(item)
			return isPosition && position == i+1 || written == text ||
				item.GetColumnRef() != nil && tree.ColumnName(item) == tree.TargetName(target.GetResTarget())
		}
		switch {
		case !slices.ContainsFunc(query.GroupClause, isTarget):
		case tree.LastWord(value.GetFuncCall().GetFuncname()) == "time_bucket":
			bucket = view.Columns[i].Name
		default:
			others = append(others, view.Columns[i].Name)
		}
	}
	return bucket, others
}
