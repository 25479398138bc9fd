package catalog

import (
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

const (
	publicSchema    = "public"
	systemSchema    = "pg_catalog"
	temporarySchema = "pg_temp"
)

// settings are the parameters that change what DDL means.
type settings struct {
	path       []string
	role       string
	tablespace string
	// rangeFirst is yb_use_hash_splitting_by_default, turned off.
	rangeFirst bool
}

type session struct {
	settings
	// lasting is what the settings go back to when the transaction ends.
	lasting   settings
	temporary []*Table
	// progress is set while a DO block or function runs.
	progress *progress
}

// databaseSettings are the search paths that new sessions start with.
type databaseSettings struct {
	databasePath []string
	rolePaths    map[string][]string
}

// SearchPath returns the schemas in which the application's queries find unqualified names:
// those set with ALTER ROLE where all roles agree, else those set with ALTER DATABASE, else public.
func (c *Catalog) SearchPath() []string {
	var agreed []string
	for path := range maps.Values(c.rolePaths) {
		if agreed != nil && !slices.Equal(agreed, path) {
			return c.startingPath()
		}
		agreed = path
	}
	if agreed == nil {
		return c.startingPath()
	}
	return agreed
}

var defaultPath = []string{publicSchema}

func (c *Catalog) startingPath() []string {
	if c.databasePath != nil {
		return c.databasePath
	}
	return defaultPath
}

func (r *replay) resetSettings() {
	r.settings = settings{path: r.startingPath(), rangeFirst: r.RangeByDefault}
	r.lasting = r.settings
}

// startFile ends the previous file's transaction. A runner may keep its session from one
// file to the next, but what follows a dump never runs with the dump's empty path.
func (r *replay) startFile() {
	r.endTransaction()
	if len(r.path) == 0 {
		r.resetSettings()
	}
}

func (r *replay) transaction(statement *pg.TransactionStmt) {
	if statement.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT {
		r.endTransaction()
	}
}

func (r *replay) endTransaction() {
	r.settings = r.lasting
	r.dropTemporary(func(table *Table) bool { return table.dropOnCommit })
}

func (r *replay) dropTemporary(matches func(*Table) bool) {
	r.temporary = slices.DeleteFunc(r.temporary, func(table *Table) bool {
		if matches(table) {
			r.drop(table)
		}
		return table.dropped
	})
}

// committed leaves out the statements that a ROLLBACK undoes.
func committed(statements []sqltext.Statement) []*sqltext.Statement {
	kept := make([]*sqltext.Statement, 0, len(statements))
	begun, savepoints := -1, map[string]int{}
	for i := range statements {
		statement := &statements[i]
		control := statement.Node.GetTransactionStmt()
		switch control.GetKind() {
		case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
			if begun < 0 {
				begun = len(kept)
			}
		case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
			savepoints[control.SavepointName] = len(kept)
		case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
			if mark, ok := savepoints[control.SavepointName]; ok {
				kept = kept[:min(mark, len(kept))]
			}
		case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
			if begun >= 0 {
				kept = kept[:min(begun, len(kept))]
			}
			fallthrough
		case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
			begun = -1
			if control.Chain {
				begun = len(kept)
			}
		}
		kept = append(kept, statement)
	}
	return kept
}

func (r *replay) set(statement *pg.VariableSetStmt) {
	switch statement.Kind {
	case pg.VariableSetKind_VAR_RESET_ALL:
		r.resetSettings()
	case pg.VariableSetKind_VAR_SET_VALUE:
		r.setParameter(statement.Name, tree.Map(statement.Args, tree.Constant), statement.IsLocal)
	case pg.VariableSetKind_VAR_SET_DEFAULT, pg.VariableSetKind_VAR_RESET:
		r.setParameter(statement.Name, nil, statement.IsLocal)
	}
}

// setParameter sets a parameter, or resets it when values is nil.
func (r *replay) setParameter(name string, values []string, local bool) {
	value := strings.Join(values, ",")
	change := func(s *settings) {
		switch strings.ToLower(name) {
		case "search_path":
			if s.path = schemaList(values); values == nil {
				s.path = r.startingPath()
			}
		case "role", "session_authorization":
			if s.role = value; value == "none" {
				s.role = ""
			}
		case "default_tablespace":
			s.tablespace = value
		case hashSplittingSetting:
			if s.rangeFirst = !isTrue(value); values == nil {
				s.rangeFirst = r.RangeByDefault
			}
		}
	}
	change(&r.settings)
	if !local {
		change(&r.lasting)
	}
}

func schemaList(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(schema string) bool {
		return schema == "" || schema == "$user" || schema == systemSchema || schema == temporarySchema
	})
}

func (r *replay) setForDatabase(statement *pg.VariableSetStmt) {
	values := tree.Map(statement.Args, tree.Constant)
	switch strings.ToLower(statement.Name) {
	case "search_path":
		if r.databasePath = schemaList(values); statement.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
			r.databasePath = r.path
		}
		// This session keeps its path, but later files may run in a new one. Looking in both serves either.
		for _, schema := range r.databasePath {
			r.path = including(slices.Clip(r.path), schema)
		}
		r.lasting.path = r.path
	case hashSplittingSetting:
		r.RangeByDefault = len(values) > 0 && !isTrue(values[0])
	}
}

func (r *replay) setForRole(statement *pg.AlterRoleSetStmt) {
	switch {
	case statement.Role == nil:
		r.setForDatabase(statement.Setstmt)
	case !strings.EqualFold(statement.Setstmt.Name, "search_path"):
	case len(statement.Setstmt.Args) == 0:
		delete(r.rolePaths, r.roleName(statement.Role))
	default:
		if r.rolePaths == nil {
			r.rolePaths = map[string][]string{}
		}
		r.rolePaths[r.roleName(statement.Role)] = schemaList(tree.Map(statement.Setstmt.Args, tree.Constant))
	}
}

// lookUp finds what a DDL statement means by a name, or nil. Temporary objects come first.
func lookUp[T any](r *replay, objects map[Name]T, name Name) T {
	if name.Schema == "" && len(r.temporary) > 0 {
		if found, ok := objects[Name{temporarySchema, name.Name}]; ok {
			return found
		}
	}
	found, ok := find(objects, name, r.path)
	if !ok && len(r.path) == 0 {
		found, _ = find(objects, name, r.startingPath())
	}
	return found
}

// table returns the relation that a statement names, which must exist.
func (r *replay) table(name Name) *Table {
	table := lookUp(r, r.tables, name)
	if table == nil {
		table = r.imported(name, r.path)
	}
	if table == nil {
		fail(undefinedTable, "relation %q does not exist", name.written())
	}
	return table
}

// place gives a new object's name its schema. One that the files do not create is taken
// to exist, as runners and hosts make some of their own.
func (r *replay) place(name Name) Name {
	if name.Schema == "" {
		name.Schema = r.creationSchema()
	}
	if r.schemas[name.Schema] == nil && name.Schema != temporarySchema && name.Schema != systemSchema {
		r.schemas[name.Schema] = &Schema{Name: name.Schema}
	}
	return name
}

func (r *replay) creationSchema() string {
	for _, schema := range r.path {
		if r.schemas[schema] != nil {
			return schema
		}
	}
	if len(r.path) > 0 {
		return r.path[0]
	}
	return publicSchema
}

func (r *replay) placeRelation(relation *pg.RangeVar) Name {
	if relation.Relpersistence == "t" {
		return Name{temporarySchema, relation.Relname}
	}
	return r.place(relationName(relation))
}

// claim reports whether a new relation may have the name, and fails if that is an error.
func (r *replay) claim(name Name, ifNotExists bool) bool {
	if r.relationExists(name) && !ifNotExists {
		r.subject = r.tables[name]
		fail(duplicateTable, "relation %q already exists", name.String())
	}
	return !r.relationExists(name)
}
