package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// findOrAssumeServer returns the named server. If the files do not create it, it is assumed
// to exist and has no Wrapper, since servers are often created outside migrations.
func findOrAssumeServer(s *session.Session, name string) *catalog.Server {
	server := s.Server(name)
	if server == nil {
		server = &catalog.Server{Name: name, Position: s.Statement.Position}
		s.Add(server)
	}
	return server
}

func createServer(s *session.Session, statement *pg.CreateForeignServerStmt) {
	server := findOrAssumeServer(s, statement.Servername)
	if server.Wrapper != "" {
		if !statement.IfNotExists {
			session.Fail(session.DuplicateObject, "server %q already exists", server.Name)
		}
		return
	}
	server.Position, server.Wrapper, server.Owner = s.Statement.Position, statement.Fdwname, s.Role
	server.Options = catalog.WithOptions(nil, statement.Options)
	if extension := s.Extension(server.Wrapper); extension != nil {
		extension.UsedBy(server, nil)
	}
}

func alterServer(s *session.Session, statement *pg.AlterForeignServerStmt) {
	server := findOrAssumeServer(s, statement.Servername)
	server.Options = catalog.WithOptions(server.Options, statement.Options)
}

func mapUser(s *session.Session, serverName string, user *pg.RoleSpec, options []*pg.Node) {
	server, role := findOrAssumeServer(s, serverName), s.RoleName(user)
	i := slices.IndexFunc(server.Mappings, func(mapping catalog.UserMapping) bool { return mapping.Role == role })
	if i < 0 {
		i, server.Mappings = len(server.Mappings), append(server.Mappings, catalog.UserMapping{Role: role})
	}
	if remote := tree.Option(options, "user"); remote != nil {
		server.Mappings[i].RemoteUser = tree.Constant(remote.Arg)
	}
}

func unmapUser(s *session.Session, statement *pg.DropUserMappingStmt) {
	if server := s.Server(statement.Servername); server != nil {
		role := s.RoleName(statement.User)
		server.Mappings = slices.DeleteFunc(server.Mappings,
			func(mapping catalog.UserMapping) bool { return mapping.Role == role })
	}
}

func createForeignTable(s *session.Session, statement *pg.CreateForeignTableStmt) {
	if table := relations.CreateTable(s, statement.BaseStmt, catalog.ForeignTable); table != nil {
		table.Server = findOrAssumeServer(s, statement.Servername)
		table.Options = catalog.WithOptions(nil, statement.Options)
		table.Server.UsedBy(table, nil)
	}
}

func importForeignSchema(s *session.Session, statement *pg.ImportForeignSchemaStmt) {
	imported := &catalog.Import{
		Server: findOrAssumeServer(s, statement.ServerName), RemoteSchema: statement.RemoteSchema,
		LocalSchema: s.Qualify(catalog.Name{Schema: statement.LocalSchema}).Schema,
		Options:     catalog.WithOptions(nil, statement.Options), Position: s.Statement.Position,
	}
	listed := lists.Map(statement.TableList, func(node *pg.Node) string { return catalog.ObjectName(node).Name })
	if statement.ListType != pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_LIMIT_TO {
		imported.Except = listed
		s.Imports = append(s.Imports, imported)
		return
	}
	for _, name := range listed {
		s.Claim(catalog.Name{Schema: imported.LocalSchema, Name: name}, false)
		s.ImportTable(imported, name)
	}
}
