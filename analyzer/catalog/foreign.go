package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// Import is an IMPORT FOREIGN SCHEMA that does not list its tables, so the files cannot name them.
type Import struct {
	Server                    *Server
	RemoteSchema, LocalSchema string
	Except                    []string
	Options                   []Option
	Position                  sqltext.Position
}

func (s *Server) identify() Dependent { return Dependent{Kind: "server", Name: s.Name} }

func (s *Server) remove(r *replay) {
	r.Servers = without(r.Servers, s)
	r.Imports = slices.DeleteFunc(r.Imports, func(i *Import) bool { return i.Server == s })
}

func (c *Catalog) findServer(name string) *Server {
	return first(c.Servers, func(server *Server) bool { return server.Name == name })
}

// server returns the named server. One that the files do not create is taken to exist, with
// no Wrapper, as operators often keep that step to themselves.
func (r *replay) server(name string) *Server {
	server := r.findServer(name)
	if server == nil {
		server = &Server{Name: name, Position: r.statement.Position}
		r.number(server)
		r.Servers = append(r.Servers, server)
	}
	return server
}

func (r *replay) createServer(statement *pg.CreateForeignServerStmt) {
	server := r.server(statement.Servername)
	if server.Wrapper != "" {
		if !statement.IfNotExists {
			fail(duplicateObject, "server %q already exists", server.Name)
		}
		return
	}
	server.Position, server.Wrapper, server.Owner = r.statement.Position, statement.Fdwname, r.role
	server.Options = withOptions(nil, statement.Options)
	if extension := r.Extension(server.Wrapper); extension != nil {
		extension.usedBy(server, nil)
	}
}

func (r *replay) alterServer(statement *pg.AlterForeignServerStmt) {
	server := r.server(statement.Servername)
	server.Options = withOptions(server.Options, statement.Options)
}

func (r *replay) mapUser(serverName string, user *pg.RoleSpec, options []*pg.Node) {
	server, role := r.server(serverName), r.roleName(user)
	i := slices.IndexFunc(server.Mappings, func(mapping UserMapping) bool { return mapping.Role == role })
	if i < 0 {
		i, server.Mappings = len(server.Mappings), append(server.Mappings, UserMapping{Role: role})
	}
	if remote := tree.Option(options, "user"); remote != nil {
		server.Mappings[i].RemoteUser = tree.Constant(remote.Arg)
	}
}

func (r *replay) unmapUser(statement *pg.DropUserMappingStmt) {
	if server := r.findServer(statement.Servername); server != nil {
		role := r.roleName(statement.User)
		server.Mappings = slices.DeleteFunc(server.Mappings, func(mapping UserMapping) bool { return mapping.Role == role })
	}
}

func (r *replay) createForeignTable(statement *pg.CreateForeignTableStmt) {
	if table := r.createTable(statement.BaseStmt, ForeignTable); table != nil {
		table.Server, table.Options = r.server(statement.Servername), withOptions(nil, statement.Options)
		table.Server.usedBy(table, nil)
	}
}

func (r *replay) importForeignSchema(statement *pg.ImportForeignSchemaStmt) {
	imported := &Import{
		Server: r.server(statement.ServerName), RemoteSchema: statement.RemoteSchema,
		LocalSchema: r.place(Name{Schema: statement.LocalSchema}).Schema,
		Options:     withOptions(nil, statement.Options), Position: r.statement.Position,
	}
	listed := tree.Map(statement.TableList, func(node *pg.Node) string { return objectName(node).Name })
	if statement.ListType != pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_LIMIT_TO {
		imported.Except = listed
		r.Imports = append(r.Imports, imported)
		return
	}
	for _, name := range listed {
		r.claim(Name{imported.LocalSchema, name}, false)
		r.importTable(imported, name)
	}
}

func (c *Catalog) importTable(from *Import, name string) *Table {
	table := &Table{
		Name: Name{from.LocalSchema, name}, Kind: ForeignTable, Position: from.Position, Server: from.Server, ColumnsUnknown: true,
		Options: []Option{{"schema_name", from.RemoteSchema}, {"table_name", name}},
	}
	// Where the files define the remote table too, it has at least these columns. It stays open
	// to others, since a local table may merely share the name.
	if remote := c.tables[Name{from.RemoteSchema, name}]; remote != nil {
		for _, column := range remote.Columns {
			table.Columns = append(table.Columns, &Column{Name: column.Name, Type: column.Type, NotNull: column.NotNull})
		}
	}
	c.tables[table.Name] = table
	from.Server.usedBy(table, nil)
	return table
}

// Imported returns the foreign table that an IMPORT FOREIGN SCHEMA must have made if the name
// means anything, adding it to the catalog; or nil. Ask it for names that Table does not know.
func (c *Catalog) Imported(name Name) *Table { return c.imported(name, c.SearchPath()) }

func (c *Catalog) imported(name Name, path []string) *Table {
	from := first(c.Imports, func(i *Import) bool {
		return (i.LocalSchema == name.Schema || name.Schema == "" && slices.Contains(path, i.LocalSchema)) && !slices.Contains(i.Except, name.Name)
	})
	if from == nil || c.relationExists(Name{from.LocalSchema, name.Name}) || isSystemRelation(name) {
		return nil
	}
	return c.importTable(from, name.Name)
}
