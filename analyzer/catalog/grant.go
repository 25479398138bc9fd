package catalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

const everyone = "public"

// allPrivileges is what ALL stands for on each kind of object.
var allPrivileges = map[string][]string{
	"tables":    {"select", "insert", "update", "delete", "truncate", "references", "trigger"},
	"columns":   {"select", "insert", "update", "references"},
	"sequences": {"usage", "select", "update"},
	"functions": {"execute"},
	"schemas":   {"usage", "create"},
	"types":     {"usage"},
	"servers":   {"usage"},
}

var privilegeKinds = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_TABLE: "tables", pg.ObjectType_OBJECT_SEQUENCE: "sequences", pg.ObjectType_OBJECT_SCHEMA: "schemas",
	pg.ObjectType_OBJECT_FUNCTION: "functions", pg.ObjectType_OBJECT_PROCEDURE: "functions", pg.ObjectType_OBJECT_ROUTINE: "functions",
	pg.ObjectType_OBJECT_TYPE: "types", pg.ObjectType_OBJECT_FOREIGN_SERVER: "servers",
}

// roleName is "" for the role that runs the files, unless they name it.
func (r *replay) roleName(role *pg.RoleSpec) string {
	switch role.GetRoletype() {
	case pg.RoleSpecType_ROLESPEC_CSTRING:
		return role.Rolename
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return everyone
	}
	return r.role
}

func (r *replay) roleNames(roles []*pg.Node) []string {
	return tree.Map(roles, func(node *pg.Node) string { return r.roleName(node.GetRoleSpec()) })
}

func (r *replay) grant(statement *pg.GrantStmt) {
	kind := privilegeKinds[statement.Objtype]
	for _, node := range statement.Objects {
		if statement.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA {
			r.grantInSchema(statement, tree.Word(node))
			continue
		}
		switch kind {
		case "tables", "sequences":
			switch relation := r.relation(objectName(node), isSystemRelation(objectName(node))).(type) {
			case *Table:
				r.applyGrant(&relation.Grants, statement, "tables")
			case *Sequence:
				r.applyGrant(&relation.Grants, statement, "sequences")
			}
		case "functions":
			if function := r.function(node.GetObjectWithArgs(), true); function != nil {
				r.applyGrant(&function.Grants, statement, kind)
			}
		case "schemas":
			if schema := r.schemas[tree.Word(node)]; schema != nil {
				r.applyGrant(&schema.Grants, statement, kind)
			}
		case "servers":
			r.applyGrant(&r.server(tree.Word(node)).Grants, statement, kind)
		}
	}
}

func isSystemRelation(name Name) bool {
	return name.Schema == systemSchema || name.Schema == "information_schema" || strings.HasPrefix(name.Name, "pg_")
}

func (r *replay) grantInSchema(statement *pg.GrantStmt, schema string) {
	switch kind := privilegeKinds[statement.Objtype]; kind {
	case "tables":
		for _, table := range inSchema(r.tables, schema) {
			r.applyGrant(&table.Grants, statement, kind)
		}
	case "sequences":
		for _, sequence := range inSchema(r.sequences, schema) {
			r.applyGrant(&sequence.Grants, statement, kind)
		}
	case "functions":
		for _, function := range slices.Concat(inSchema(r.overloads, schema)...) {
			if statement.Objtype == pg.ObjectType_OBJECT_ROUTINE || function.Procedure == (statement.Objtype == pg.ObjectType_OBJECT_PROCEDURE) {
				r.applyGrant(&function.Grants, statement, kind)
			}
		}
	}
}

// applyGrant runs a GRANT or REVOKE on one object's list. The list holds a grant for each
// role, privilege and column.
func (r *replay) applyGrant(grants *[]Grant, statement *pg.GrantStmt, kind string) {
	list := slices.Clone(*grants)
	for _, role := range r.roleNames(statement.Grantees) {
		for _, named := range namedPrivileges(statement.Privileges, kind) {
			named.Role, named.Grantable = role, statement.GrantOption
			if role == "" {
				continue
			}
			if statement.IsGrant {
				list = withGrant(list, named)
			} else {
				list = withoutGrant(list, named)
			}
		}
	}
	*grants = list
}

func namedPrivileges(nodes []*pg.Node, kind string) []Grant {
	if len(nodes) == 0 {
		return tree.Map(allPrivileges[kind], func(privilege string) Grant { return Grant{Privilege: privilege} })
	}
	var named []Grant
	for _, node := range nodes {
		access := node.GetAccessPriv()
		privileges := []string{access.PrivName}
		if access.PrivName == "" {
			privileges = allPrivileges["columns"]
		}
		for _, privilege := range privileges {
			if len(access.Cols) == 0 {
				named = append(named, Grant{Privilege: privilege})
			}
			for _, column := range access.Cols {
				named = append(named, Grant{Privilege: privilege, Columns: []string{tree.Word(column)}})
			}
		}
	}
	return named
}

func withGrant(grants []Grant, grant Grant) []Grant {
	for i, held := range grants {
		if held.Role == grant.Role && held.Privilege == grant.Privilege && slices.Equal(held.Columns, grant.Columns) {
			grants[i].Grantable = held.Grantable || grant.Grantable
			return grants
		}
	}
	return append(grants, grant)
}

// withoutGrant revokes a privilege, or only the right to pass it on. Revoking it on a table
// revokes it on the columns too.
func withoutGrant(grants []Grant, revoked Grant) []Grant {
	kept := grants[:0]
	for _, held := range grants {
		if held.Role == revoked.Role && held.Privilege == revoked.Privilege && (revoked.Columns == nil || slices.Equal(held.Columns, revoked.Columns)) {
			if held.Grantable = false; !revoked.Grantable {
				continue
			}
		}
		kept = append(kept, held)
	}
	return kept
}

// renameInGrants follows a column's rename, or its drop when to is empty.
func renameInGrants(grants []Grant, from, to string) []Grant {
	var kept []Grant
	for _, grant := range grants {
		if slices.Contains(grant.Columns, from) {
			if grant.Columns = []string{to}; to == "" {
				continue
			}
		}
		kept = append(kept, grant)
	}
	return kept
}

// builtInGrants returns what the server grants on a kind of new object when nothing else is said.
func builtInGrants(kind string) []Grant {
	if kind == "functions" || kind == "types" {
		return []Grant{{Role: everyone, Privilege: allPrivileges[kind][0]}}
	}
	return nil
}

func (r *replay) alterDefaultPrivileges(statement *pg.AlterDefaultPrivilegesStmt) {
	creators, schemas := []string{r.role}, []string{""}
	if listed := tree.Option(statement.Options, "roles"); listed != nil {
		creators = r.roleNames(listed.Arg.GetList().GetItems())
	}
	if listed := tree.Option(statement.Options, "schemas"); listed != nil {
		schemas = tree.Words(listed.Arg.GetList().GetItems())
	}
	kind := privilegeKinds[statement.Action.Objtype]
	for _, creator := range creators {
		for _, schema := range schemas {
			defaults := r.defaultsFor(creator, schema, kind)
			if defaults == nil {
				defaults = &DefaultPrivileges{Creator: creator, Schema: schema, On: kind}
				if schema == "" {
					defaults.Grants = builtInGrants(kind)
				}
				r.DefaultPrivileges = append(r.DefaultPrivileges, defaults)
			}
			r.applyGrant(&defaults.Grants, statement.Action, kind)
		}
	}
}

func (c *Catalog) defaultsFor(creator, schema, kind string) *DefaultPrivileges {
	return first(c.DefaultPrivileges, func(d *DefaultPrivileges) bool { return d.Creator == creator && d.Schema == schema && d.On == kind })
}

// defaultGrants returns what a new object starts with.
func (r *replay) defaultGrants(kind, schema string) []Grant {
	grants := builtInGrants(kind)
	if global := r.defaultsFor(r.role, "", kind); global != nil {
		grants = slices.Clone(global.Grants)
	}
	if local := r.defaultsFor(r.role, schema, kind); local != nil {
		for _, grant := range local.Grants {
			grants = withGrant(grants, grant)
		}
	}
	return grants
}

// owner returns where an object's owner is kept, or nil.
func owner(o object) *string {
	switch o := o.(type) {
	case *Table:
		return &o.Owner
	case *Sequence:
		return &o.Owner
	case *Function:
		return &o.Owner
	case *UserType:
		return &o.Owner
	case *Server:
		return &o.Owner
	case *Schema:
		return &o.Owner
	}
	return nil
}

func (r *replay) setOwner(statement *pg.AlterOwnerStmt) {
	if field := owner(r.find(statement.ObjectType, statement.Object, true)); field != nil {
		*field = r.roleName(statement.Newowner)
	}
}

func (r *replay) reassignOwned(statement *pg.ReassignOwnedStmt) {
	roles := r.roleNames(statement.Roles)
	for name := range r.schemas {
		for _, member := range append(r.members(name), r.schemas[name]) {
			if field := owner(member); field != nil && slices.Contains(roles, *field) {
				*field = r.roleName(statement.Newrole)
			}
		}
	}
}
