package session

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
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

// RoleName returns the name of a role. That of the role that runs the files is "", unless they set one.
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
	return lists.Map(roles, func(node *pg.Node) string { return s.RoleName(node.GetRoleSpec()) })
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

// Defaults returns one entry of ALTER DEFAULT PRIVILEGES, or nil. The schema is "" for the entry that covers all.
func (s *Session) Defaults(creator, schema, kind string) *catalog.DefaultPrivileges {
	return lists.First(s.DefaultPrivileges, func(d *catalog.DefaultPrivileges) bool {
		return d.Creator == creator && d.Schema == schema && d.On == kind
	})
}

// PrivilegeKind is the key of AllPrivileges for an object, or "" if its privileges are not kept.
func PrivilegeKind(o catalog.Object) string {
	switch o.(type) {
	case *catalog.Table:
		return "tables"
	case *catalog.Sequence:
		return "sequences"
	case *catalog.Function:
		return "functions"
	case *catalog.Schema:
		return "schemas"
	case *catalog.Server:
		return "servers"
	}
	return ""
}

// Create adds an object that the current role owns, with that role's default privileges.
func (s *Session) Create(o catalog.Object) {
	kind, info := PrivilegeKind(o), o.Info()
	info.Owner, info.Grants = s.Role, BuiltInGrants(kind)
	if global := s.Defaults(s.Role, "", kind); global != nil {
		info.Grants = slices.Clone(global.Grants)
	}
	if local := s.Defaults(s.Role, catalog.NameOf(o).Schema, kind); local != nil {
		for _, grant := range local.Grants {
			info.Grants = WithGrant(info.Grants, grant)
		}
	}
	s.Add(o)
}
