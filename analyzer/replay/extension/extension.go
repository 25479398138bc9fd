// Package extension follows the functions of TimescaleDB, Citus, PostGIS and pg_partman that change a table.
package extension

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// function describes one of the functions.
type function struct {
	// extension is its name in CREATE EXTENSION, and product its name in messages.
	extension, product string
	// makes is what the function makes of its table, if anything.
	makes catalog.ManagedKind
}

var (
	hypertable  = function{"timescaledb", "TimescaleDB", catalog.Hypertable}
	distributed = function{"citus", "Citus", catalog.Distributed}
	citus       = function{extension: "citus", product: "Citus"}
	postGIS     = function{extension: "postgis", product: "PostGIS"}

	functions = map[string]function{
		"create_hypertable": hypertable, "create_distributed_hypertable": hypertable,
		"create_distributed_table": distributed, "create_distributed_table_concurrently": distributed,
		"create_reference_table": distributed, "citus_add_local_table_to_metadata": distributed,
		"citus_schema_distribute": distributed, "undistribute_table": citus,
		"alter_table_set_access_method": citus, "alter_old_partitions_set_access_method": citus,
		"addgeometrycolumn": postGIS, "dropgeometrycolumn": postGIS,
		"create_parent": {extension: "pg_partman", product: "pg_partman"},
	}
)

// ChangesTables reports whether this package follows the function of a name.
func ChangesTables(name string) bool { return functions[name].extension != "" }

// call is one call of such a function.
type call struct {
	*session.Session
	*pg.FuncCall
	// values are the arguments as text, as far as they are known.
	values []string
}

// Call follows a call. An argument's value is "" if it is not known. With maybe, it is not certain that the
// call is made. With inBlock it is in PL/pgSQL, where an exception handler may hide that the extension is missing.
func Call(s *session.Session, node *pg.FuncCall, values []string, maybe, inBlock bool) {
	name := tree.LastWord(node.Funcname)
	f := functions[name]
	maybe = maybe || inBlock && s.Extension(f.extension) == nil
	tables, followed := call{s, node, values}.follow(name, maybe)
	s.ExtensionCalls += len(tables)
	if !followed {
		s.Skip(f.product+"'s "+name+"() changes the table in ways that are not followed", tables...)
	}
	for _, table := range tables {
		if f.makes != "" && table.ManagedAs.Unsure {
			reportUnsure(s, name, table)
		}
	}
}

// follow returns the tables that the call changes, and whether the catalog now shows that change.
func (c call) follow(name string, maybe bool) (tables []*catalog.Table, followed bool) {
	f := functions[name]
	tables = c.TablesNamedIn(c.argument(0, "relation", "table_name", "parent_table_name", "p_parent_table"))
	switch name {
	case "addgeometrycolumn", "dropgeometrycolumn":
		if maybe || !c.alterGeometryColumn(name == "addgeometrycolumn") {
			return c.TablesNamedIn(strings.Join(c.values, " ")), false
		}
		return nil, true
	case "citus_schema_distribute":
		// Tables that are made in the schema later are distributed too.
		c.DistributedSchemas = append(c.DistributedSchemas, catalog.Identifier(c.argument(0, "schemaname")))
		return nil, true
	}
	for _, table := range tables {
		switch {
		case f.makes != "" && (table.ManagedAs.Kind == "" || !maybe):
			table.ManagedAs.Kind, table.ManagedAs.Unsure = f.makes, maybe
		case name == "create_parent":
			// On a table that is not partitioned, pg_partman 4 adds a trigger and child tables.
			if table.PartitionKey == nil {
				return tables, false
			}
			table.RuntimePartitions = true
		case name == "undistribute_table" && !maybe:
			table.ManagedAs.Kind = ""
		case slices.Contains(c.values, "columnar"):
			table.ManagedAs.Columnar = true
		case name == "alter_table_set_access_method" && !maybe:
			table.ManagedAs.Columnar, table.AccessMethod = false, ""
		}
		// Also with maybe: a second index of that name would fail wherever the call did run.
		if f == hypertable {
			c.indexHypertable(table)
		}
	}
	return tables, len(tables) > 0
}

// argument returns the text of the argument that is at a position or has one of some names.
func (c call) argument(position int, names ...string) string {
	for i, node := range c.Args {
		named := node.GetNamedArgExpr()
		if named == nil && i == position || named != nil && slices.Contains(names, named.Name) {
			dimension := cmp.Or(named.GetArg(), node).GetFuncCall()
			if tree.LastWord(dimension.GetFuncname()) == "by_range" {
				return constants(c.Session, dimension).argument(0, "column_name")
			}
			return c.values[i]
		}
	}
	return ""
}

// constants returns a call with the values of those arguments that are constants.
func constants(s *session.Session, node *pg.FuncCall) call {
	return call{s, node, lists.Map(node.Args, func(argument *pg.Node) string {
		return tree.Constant(cmp.Or(argument.GetNamedArgExpr().GetArg(), argument))
	})}
}

// alterGeometryColumn replays AddGeometryColumn or DropGeometryColumn, and reports whether its arguments are known.
// Both start with [[catalog,] schema,] table, column. The first goes on with SRID, type and dimensions.
func (c call) alterGeometryColumn(add bool) bool {
	names := c.values
	if add {
		isNumber := func(value string) bool { _, err := strconv.Atoi(value); return err == nil }
		srid := slices.IndexFunc(c.values, isNumber)
		if srid < 0 || len(c.values) < srid+3 {
			return false
		}
		names = c.values[:srid]
	}
	n := len(names)
	if n < 2 || slices.ContainsFunc(c.Args, func(node *pg.Node) bool { return node.GetNamedArgExpr() != nil }) {
		return false
	}
	name := catalog.Name{Name: names[n-2]}
	if n > 2 {
		name.Schema = names[n-3]
	}
	table := c.Lookup().Table(name)
	if table == nil || names[n-1] == "" {
		return false
	}
	action := "DROP " + quote.Ident(names[n-1])
	if add {
		srid, shape, dimensions := c.values[n], c.values[n+1], c.values[n+2]
		if !strings.HasSuffix(strings.ToUpper(shape), "M") {
			shape += map[string]string{"3": "Z", "4": "ZM"}[dimensions]
		}
		action = fmt.Sprintf("ADD %s geometry(%s, %s)", quote.Ident(names[n-1]), shape, srid)
	}
	node, err := tree.Parse("ALTER TABLE " + table.Name.SQL() + " " + action)
	if err == nil {
		relations.AlterRelation(c.Session, node.GetAlterTableStmt())
	}
	return err == nil
}
