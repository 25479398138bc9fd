package catalog

import (
	"slices"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

// Import is an IMPORT FOREIGN SCHEMA that does not list its tables, so the files cannot name them.
type Import struct {
	Server                    *Server
	RemoteSchema, LocalSchema string
	Except                    []string
	Options                   []Option
	Position                  sqltext.Position
}

func (c *Catalog) Server(name string) *Server {
	return lists.First(c.Servers, func(server *Server) bool { return server.Name == name })
}

// ImportTable adds one foreign table of an IMPORT FOREIGN SCHEMA.
func (c *Catalog) ImportTable(from *Import, name string) *Table {
	table := &Table{
		Name: Name{from.LocalSchema, name}, Kind: ForeignTable, Position: from.Position, Server: from.Server,
		ColumnsUnknown: true,
		Options:        []Option{{"schema_name", from.RemoteSchema}, {"table_name", name}},
	}
	// If the files also define the remote table, its columns are copied. ColumnsUnknown stays
	// set, because that table may just have the same name.
	if remote := c.Table(Name{from.RemoteSchema, name}); remote != nil {
		for _, column := range remote.Columns {
			table.AppendColumn(&Column{Name: column.Name, Type: column.Type, NotNull: column.NotNull})
		}
	}
	c.Add(table)
	from.Server.UsedBy(table, nil)
	return table
}

// Imported is for a name that Table does not find. If an IMPORT FOREIGN SCHEMA could have created
// it, Imported adds that foreign table to the catalog and returns it. Otherwise it returns nil.
func (c *Catalog) Imported(name Name) *Table { return c.ImportedOnPath(name, c.SearchPath()) }

// ImportedOnPath is Imported for a given search path.
func (c *Catalog) ImportedOnPath(name Name, path []string) *Table {
	from := lists.First(c.Imports, func(i *Import) bool {
		return (i.LocalSchema == name.Schema || name.Schema == "" && slices.Contains(path, i.LocalSchema)) &&
			!slices.Contains(i.Except, name.Name)
	})
	if from == nil || c.RelationExists(Name{from.LocalSchema, name.Name}) || IsSystemRelation(name) {
		return nil
	}
	return c.ImportTable(from, name.Name)
}

// Server is a foreign server.
type Server struct {
	Name     string
	Position sqltext.Position
	Wrapper  string
	Options  []Option
	Mappings []UserMapping

	ObjectInfo
}

// UserMapping is a role's mapping to a foreign server. Its password is never kept.
type UserMapping struct {
	Role       string
	RemoteUser string
}
