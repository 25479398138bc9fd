package session

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

const everyone = "public"

// AllPrivileges is what ALL stands for on each kind of object.
var AllPrivileges = map[string][]string{
	"tables":    {"select", "insert", "update", "delete", "truncate", "references", "trigger"},
	"columns":   {"select", "insert", "update", "references"},
	"sequences": {"usage", "select", "update"},
	"functions": {"execute"},
	"schemas":   {"usage", "create"},
	"types":     {"usage"},
	"servers":   {"usage"},
}

// RoleName is "" for the role that runs the files, unless they name it.
func (s *Session) RoleName(role *pg.RoleSpec) string {
	switch role.GetRoletype() {
	case pg.RoleSpecType_ROLESPEC_CSTRING:
		return role.Rolename
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return everyone
	}
	return s.Role
}

func (s *Session) RoleNames(roles []*pg.Node) []string {
	return tree.Map(roles, func(node *pg.Node) string { return s.RoleName(node.GetRoleSpec()) })
}

func WithGrant(grants []catalog.Grant, grant catalog.Grant) []catalog.Grant {
	for i, held := range grants {
		if held.Role == grant.Role && held.Privilege == grant.Privilege && slices.Equal(held.Columns, grant.Columns) {
			grants[i].Grantable = held.Grantable || grant.Grantable
			return grants
		}
	}
	return append(grants, grant)
}

// BuiltInGrants returns what the server grants on a kind of new object when nothing else is said.
func BuiltInGrants(kind string) []catalog.Grant {
	if kind == "functions" || kind == "types" {
		return []catalog.Grant{{Role: everyone, Privilege: AllPrivileges[kind][0]}}
	}
	return nil
}

func DefaultsFor(c *catalog.Catalog, creator, schema, kind string) *catalog.DefaultPrivileges {
	return lists.First(c.DefaultPrivileges, func(d *catalog.DefaultPrivileges) bool {
		return d.Creator == creator && d.Schema == schema && d.On == kind
	})
}

// DefaultGrants returns what a new object starts with.
func (s *Session) DefaultGrants(kind, schema string) []catalog.Grant {
	grants := BuiltInGrants(kind)
	if global := DefaultsFor(s.Catalog, s.Role, "", kind); global != nil {
		grants = slices.Clone(global.Grants)
	}
	if local := DefaultsFor(s.Catalog, s.Role, schema, kind); local != nil {
		for _, grant := range local.Grants {
			grants = WithGrant(grants, grant)
		}
	}
	return grants
}
