package session

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Settings are the parameters that change what DDL means.
type Settings struct {
	Path       []string
	Role       string
	Tablespace string
	// AccessMethod is default_table_access_method, or empty for heap.
	AccessMethod string
	// RangeFirst is yb_use_hash_splitting_by_default, turned off.
	RangeFirst bool
}

func (s *Session) resetSettings() {
	s.Settings = Settings{Path: s.StartingPath(), RangeFirst: s.RangeByDefault}
	s.lasting = s.Settings
}

// StartFile ends the previous file's transaction. Settings are kept, since a migration tool
// may keep its session, except for the empty search path that a dump leaves.
func (s *Session) StartFile() {
	s.endTransaction()
	if len(s.Path) == 0 {
		s.resetSettings()
	}
}

func (s *Session) RunTransactionStmt(statement *pg.TransactionStmt) {
	if statement.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT {
		s.endTransaction()
	}
}

func (s *Session) endTransaction() {
	s.Settings = s.lasting
	s.DropTemporary(func(table *catalog.Table) bool { return table.DropOnCommit })
}

func (s *Session) DropTemporary(matches func(*catalog.Table) bool) {
	s.Temporary = slices.DeleteFunc(s.Temporary, func(table *catalog.Table) bool {
		if matches(table) {
			s.Drop(table)
		}
		return table.Dropped
	})
}

func (s *Session) Set(statement *pg.VariableSetStmt) {
	switch statement.Kind {
	case pg.VariableSetKind_VAR_RESET_ALL:
		s.resetSettings()
	case pg.VariableSetKind_VAR_SET_VALUE:
		s.SetParameter(statement.Name, lists.Map(statement.Args, tree.Constant), statement.IsLocal)
	case pg.VariableSetKind_VAR_SET_DEFAULT, pg.VariableSetKind_VAR_RESET:
		s.SetParameter(statement.Name, nil, statement.IsLocal)
	}
}

// SetParameter sets a parameter, or resets it when values is nil.
func (s *Session) SetParameter(name string, values []string, local bool) {
	value := strings.Join(values, ",")
	change := func(to *Settings) {
		switch strings.ToLower(name) {
		case "search_path":
			if to.Path = SchemaList(values); values == nil {
				to.Path = s.StartingPath()
			}
		case "role", "session_authorization":
			if to.Role = value; value == "none" {
				to.Role = ""
			}
		case "default_tablespace":
			to.Tablespace = value
		case "default_table_access_method":
			if to.AccessMethod = value; value == "heap" {
				to.AccessMethod = ""
			}
		case hashSplittingSetting:
			if to.RangeFirst = !catalog.IsTrue(value); values == nil {
				to.RangeFirst = s.RangeByDefault
			}
		}
	}
	change(&s.Settings)
	if !local {
		change(&s.lasting)
	}
}

// SchemaList returns the schemas of a search_path setting that can hold the application's objects.
func SchemaList(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(schema string) bool {
		return schema == "" || schema == "$user" || schema == catalog.SystemSchema || schema == catalog.TemporarySchema
	})
}

func (s *Session) SetForDatabase(statement *pg.VariableSetStmt) {
	values := lists.Map(statement.Args, tree.Constant)
	switch strings.ToLower(statement.Name) {
	case "search_path":
		if s.DatabasePath = SchemaList(values); statement.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
			s.DatabasePath = s.Path
		}
		// Later files may run in this session, which keeps its path, or in a new one. So both paths are searched.
		for _, schema := range s.DatabasePath {
			s.Path = lists.With(slices.Clip(s.Path), schema)
		}
		s.lasting.Path = s.Path
	case hashSplittingSetting:
		s.RangeByDefault = len(values) > 0 && !catalog.IsTrue(values[0])
	}
}

func (s *Session) SetForRole(statement *pg.AlterRoleSetStmt) {
	switch {
	case statement.Role == nil:
		s.SetForDatabase(statement.Setstmt)
	case !strings.EqualFold(statement.Setstmt.Name, "search_path"):
	case len(statement.Setstmt.Args) == 0:
		delete(s.RolePaths, s.RoleName(statement.Role))
	default:

		s.RolePaths[s.RoleName(statement.Role)] = SchemaList(lists.Map(statement.Setstmt.Args, tree.Constant))
	}
}

const hashSplittingSetting = "yb_use_hash_splitting_by_default"
