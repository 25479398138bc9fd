// Package scratch reads and adapts users' statements for a run on a scratch server.
package scratch

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Kind says how a statement of a schema or data file must be handled.
type Kind int

// The kinds of statement.
const (
	// Ordinary statements run as they are.
	Ordinary Kind = iota
	// Needless statements change nothing that a query could notice.
	Needless
	// Copy takes its rows from the lines that follow it.
	Copy
	// Setting changes the session, and may name a parameter that this server lacks.
	Setting
	// SwitchRole is SET ROLE or SET SESSION AUTHORIZATION.
	SwitchRole
	// Unchecked switches off triggers and foreign keys for a bulk load.
	Unchecked
	// Role and Extension create the object in Class.Name.
	Role
	Extension
	// Import asks a foreign server for its tables.
	Import
	// DatabasePath sets the search path of later sessions; Class.Name is the list as SQL.
	DatabasePath
	// Serverwide statements change something outside the database.
	Serverwide
)

// Class is a statement's kind, with the object that it creates.
type Class struct {
	Kind         Kind
	Name, Schema string
}

// MayRepeat reports whether a statement creates something that a key or a serial column may have made already.
func MayRepeat(statement sqltext.Statement) bool {
	return statement.Node.GetIndexStmt().GetUnique() || statement.Node.GetCreateSeqStmt() != nil
}

// Classify says how to handle a statement. One that did not parse is left to the server.
func Classify(statement sqltext.Statement) Class {
	if statement.Lifted.Tablegroup != "" {
		return Class{} // It is parsed as a tablespace, but a tablegroup belongs to one database.
	}
	switch node := statement.Node.GetNode().(type) {
	case *pg.Node_TransactionStmt:
		return Class{Kind: Needless}
	case *pg.Node_CommentStmt:
		if node.CommentStmt.Objtype == pg.ObjectType_OBJECT_EXTENSION {
			return Class{Kind: Needless}
		}
	case *pg.Node_CopyStmt:
		if node.CopyStmt.Filename == "" && node.CopyStmt.IsFrom {
			return Class{Kind: Copy}
		}
	case *pg.Node_VariableSetStmt:
		return Class{Kind: settingKind(node.VariableSetStmt)}
	case *pg.Node_ImportForeignSchemaStmt:
		return Class{Kind: Import}
	case *pg.Node_CreateRoleStmt:
		return Class{Kind: Role, Name: node.CreateRoleStmt.Role}
	case *pg.Node_CreateExtensionStmt:
		class := Class{Kind: Extension, Name: node.CreateExtensionStmt.Extname}
		for _, option := range node.CreateExtensionStmt.Options {
			if option.GetDefElem().GetDefname() == "schema" {
				class.Schema = option.GetDefElem().GetArg().GetString_().GetSval()
			}
		}
		return class
	case *pg.Node_AlterDatabaseSetStmt:
		return databaseSetting(node.AlterDatabaseSetStmt.Setstmt)
	case *pg.Node_AlterRoleStmt, *pg.Node_AlterRoleSetStmt, *pg.Node_DropRoleStmt,
		*pg.Node_CreatedbStmt, *pg.Node_AlterDatabaseStmt, *pg.Node_DropdbStmt,
		*pg.Node_AlterSystemStmt, *pg.Node_CreateTableSpaceStmt, *pg.Node_CreateSubscriptionStmt:
		return Class{Kind: Serverwide}
	}
	return Class{}
}

func databaseSetting(set *pg.VariableSetStmt) Class {
	if set.Name != "search_path" || len(set.Args) == 0 {
		return Class{Kind: Serverwide}
	}
	schemas := lists.Map(set.Args, func(arg *pg.Node) string {
		return quote.Ident(arg.GetAConst().GetSval().GetSval())
	})
	return Class{Kind: DatabasePath, Name: strings.Join(schemas, ", ")}
}

func settingKind(set *pg.VariableSetStmt) Kind {
	switch set.Name {
	case "role", "session_authorization":
		return SwitchRole
	case "session_replication_role":
		return Unchecked
	case "statement_timeout", "default_tablespace":
		return Needless
	}
	return Setting
}

// Disowned returns a statement's text with the current user in place of each owner that it names.
func Disowned(statement sqltext.Statement) string {
	if len(owners(statement.Node)) == 0 {
		return statement.Text
	}
	node, err := tree.Parse(statement.SQL)
	if err != nil {
		return statement.Text
	}
	if create := node.GetCreateSchemaStmt(); create != nil && create.Schemaname == "" {
		create.Schemaname = create.Authrole.Rolename
	}
	for _, owner := range owners(node) {
		owner.Roletype, owner.Rolename = pg.RoleSpecType_ROLESPEC_CURRENT_USER, ""
	}
	text, err := tree.Deparse(node)
	if err != nil {
		return statement.Text
	}
	return text
}

func owners(node *pg.Node) []*pg.RoleSpec {
	var found []*pg.RoleSpec
	add := func(owner *pg.RoleSpec) {
		if owner != nil {
			found = append(found, owner)
		}
	}
	add(node.GetAlterOwnerStmt().GetNewowner())
	add(node.GetCreateSchemaStmt().GetAuthrole())
	for _, command := range node.GetAlterTableStmt().GetCmds() {
		add(command.GetAlterTableCmd().GetNewowner())
	}
	for _, option := range node.GetAlterDefaultPrivilegesStmt().GetOptions() {
		if option.GetDefElem().GetDefname() == "roles" {
			for _, role := range option.GetDefElem().GetArg().GetList().GetItems() {
				add(role.GetRoleSpec())
			}
		}
	}
	return found
}
