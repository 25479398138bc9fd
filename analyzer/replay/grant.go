package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

var privilegeKinds = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_TABLE: "tables", pg.ObjectType_OBJECT_SEQUENCE: "sequences",
	pg.ObjectType_OBJECT_SCHEMA: "schemas", pg.ObjectType_OBJECT_FUNCTION: "functions",
	pg.ObjectType_OBJECT_PROCEDURE: "functions", pg.ObjectType_OBJECT_ROUTINE: "functions",
	pg.ObjectType_OBJECT_TYPE: "types", pg.ObjectType_OBJECT_FOREIGN_SERVER: "servers",
}

func runGrant(s *session.Session, statement *pg.GrantStmt) {
	for _, node := range statement.Objects {
		for _, o := range grantTargets(s, statement, node) {
			if kind := session.PrivilegeKind(o); kind != "" {
				applyGrant(s, &o.Info().Grants, statement, kind)
			}
		}
	}
}

// grantTargets returns the objects that one name in a GRANT or REVOKE stands for. The list may hold nil.
func grantTargets(s *session.Session, statement *pg.GrantStmt, node *pg.Node) []catalog.Object {
	switch kind, name := privilegeKinds[statement.Objtype], catalog.ObjectName(node); {
	case statement.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA:
		return slices.DeleteFunc(s.Members(name.Name), func(o catalog.Object) bool {
			function, ok := o.(*catalog.Function)
			return session.PrivilegeKind(o) != kind || ok && statement.Objtype != pg.ObjectType_OBJECT_ROUTINE &&
				function.Procedure != (statement.Objtype == pg.ObjectType_OBJECT_PROCEDURE)
		})
	case kind == "servers":
		return []catalog.Object{findOrAssumeServer(s, name.Name)}
	default:
		isRelation := kind == "tables" || kind == "sequences"
		return []catalog.Object{findObject(s, statement.Objtype, node, !isRelation || catalog.IsSystemRelation(name))}
	}
}

// applyGrant runs a GRANT or REVOKE on one list of grants.
func applyGrant(s *session.Session, grants *[]catalog.Grant, statement *pg.GrantStmt, kind string) {
	list := slices.Clone(*grants)
	for _, role := range s.RoleNames(statement.Grantees) {
		for _, named := range namedPrivileges(statement.Privileges, kind) {
			named.Role, named.Grantable = role, statement.GrantOption
			if role == "" {
				continue
			}
			if statement.IsGrant {
				list = session.WithGrant(list, named)
			} else {
				list = withoutGrant(list, named)
			}
		}
	}
	*grants = list
}

func namedPrivileges(nodes []*pg.Node, kind string) []catalog.Grant {
	if len(nodes) == 0 {
		return lists.Map(session.AllPrivileges[kind],
			func(privilege string) catalog.Grant { return catalog.Grant{Privilege: privilege} })
	}
	var named []catalog.Grant
	for _, node := range nodes {
		access := node.GetAccessPriv()
		privileges := []string{access.PrivName}
		if access.PrivName == "" {
			privileges = session.AllPrivileges["columns"]
		}
		for _, privilege := range privileges {
			if len(access.Cols) == 0 {
				named = append(named, catalog.Grant{Privilege: privilege})
			}
			for _, column := range access.Cols {
				named = append(named, catalog.Grant{Privilege: privilege, Columns: []string{tree.Word(column)}})
			}
		}
	}
	return named
}

// withoutGrant revokes a privilege, or only the right to pass it on. Revoking it on a table
// revokes it on the columns too.
func withoutGrant(grants []catalog.Grant, revoked catalog.Grant) []catalog.Grant {
	kept := grants[:0]
	for _, held := range grants {
		if held.Role == revoked.Role && held.Privilege == revoked.Privilege &&
			(revoked.Columns == nil || slices.Equal(held.Columns, revoked.Columns)) {
			if held.Grantable = false; !revoked.Grantable {
				continue
			}
		}
		kept = append(kept, held)
	}
	return kept
}

func alterDefaultPrivileges(s *session.Session, statement *pg.AlterDefaultPrivilegesStmt) {
	creators, schemas := []string{s.Role}, []string{""}
	if listed := tree.Option(statement.Options, "roles"); listed != nil {
		creators = s.RoleNames(listed.Arg.GetList().GetItems())
	}
	if listed := tree.Option(statement.Options, "schemas"); listed != nil {
		schemas = tree.Words(listed.Arg.GetList().GetItems())
	}
	kind := privilegeKinds[statement.Action.Objtype]
	for _, creator := range creators {
		for _, schema := range schemas {
			defaults := s.Defaults(creator, schema, kind)
			if defaults == nil {
				defaults = &catalog.DefaultPrivileges{Creator: creator, Schema: schema, On: kind}
				if schema == "" {
					defaults.Grants = session.BuiltInGrants(kind)
				}
				s.DefaultPrivileges = append(s.DefaultPrivileges, defaults)
			}
			applyGrant(s, &defaults.Grants, statement.Action, kind)
		}
	}
}

func setOwner(s *session.Session, statement *pg.AlterOwnerStmt) {
	if o := findObject(s, statement.ObjectType, statement.Object, true); o != nil {
		o.Info().Owner = s.RoleName(statement.Newowner)
	}
}

func reassignOwned(s *session.Session, statement *pg.ReassignOwnedStmt) {
	roles := s.RoleNames(statement.Roles)
	for _, schema := range s.Schemas() {
		for _, member := range append(s.Members(schema.Name), schema) {
			if slices.Contains(roles, member.Info().Owner) {
				member.Info().Owner = s.RoleName(statement.Newrole)
			}
		}
	}
}
