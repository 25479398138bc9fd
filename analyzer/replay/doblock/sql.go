package doblock

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/sqltext"
)

func (s *script) runSQL(statement *plpgsql.SQL) {
	if s.start.File != "" {
		s.Statement.Position = s.start
		s.Statement.Line += strings.Count(s.body[:statement.Offset], "\n")
	}
	var found rows
	if !statement.Dynamic {
		found = s.execute(statement.Text)
		s.assign("found", found.exists())
	} else {
		defer func(maybe bool) { s.maybe = maybe }(s.maybe)
		text := s.expression(statement.Text)
		s.maybe = s.maybe || text.unsure
		found = s.execute(text.text)
	}
	switch {
	case !found.certain || len(found.rows) > 1:
		s.setTargets(statement.Into, nil)
	case len(found.rows) == 0:
		s.setTargets(statement.Into, record{})
	default:
		s.setTargets(statement.Into, found.rows[0])
	}
}

// execute runs SQL text, and returns the rows of its last statement.
func (s *script) execute(text string) (found rows) {
	position := s.Statement.Position
	statements := sqltext.Schema(sqltext.File{Path: position.File, Text: text})
	// An index that is attached under a name made at run time is that of a run-time partition.
	defer func(over bool) { s.overPartitions = over }(s.overPartitions)
	s.overPartitions = s.overPartitions || attachesUnknown.MatchString(text)
	for _, statement := range statements {
		s.step()
		statement.Position, found = position, rows{}
		s.Statement, s.Subject = statement, nil
		switch node := statement.Node; {
		case node.GetSelectStmt() != nil && node.GetSelectStmt().IntoClause == nil:
			found = s.query(node.GetSelectStmt(), nil)
		case node.GetCallStmt() != nil:
			s.call(node.GetCallStmt().Funccall, nil)
		case strings.Contains(statement.Text, hole):
			s.runIncomplete()
		case s.maybe:
			s.runUncertain()
		default:
			s.runCertain()
		}
	}
	return found
}

func (s *script) runCertain() {
	statement := s.Statement
	if statement.Err != nil && !session.ChangesSchema.MatchString(statement.Text) {
		return
	}
	switch problem := s.apply(statement); {
	case problem == nil:
		if s.swallowsDataErrors() && checksRows(statement.Node) {
			s.Skip("the table's rows can make this fail, and the block would hide that", s.Subject)
		}
	case problem.Condition == tooLong || handlerFor(s.handlers, problem) != nil:
		panic(problem)
	default:
		s.Report(problem)
	}
}

func checksRows(node *pg.Node) bool {
	return node.GetIndexStmt().GetUnique() || slices.ContainsFunc(node.GetAlterTableStmt().GetCmds(), func(node *pg.Node) bool {
		kind := node.GetAlterTableCmd().Subtype
		return kind == pg.AlterTableType_AT_AddConstraint || kind == pg.AlterTableType_AT_SetNotNull || kind == pg.AlterTableType_AT_AlterColumnType
	})
}

// structural holds for a statement that can change what a plan rests on. Privileges, owners
// and comments are not such things: generated SQL reads them from the server when it runs.
func structural(statement sqltext.Statement) bool {
	tokens := sqltext.Tokens(statement.Text)
	at := func(i int) sqltext.Token { return tokens[min(i, len(tokens)-1)] }
	switch {
	case len(tokens) == 0:
		return false
	case strings.Contains(at(0).Text, hole):
		return true
	case !at(0).Is("create", "alter", "drop", "import", "do"):
		return false
	case at(1).Is("role", "user", "group", "database", "system", "default", "sequence", "subscription", "tablespace", "temp", "temporary"):
		return false
	case len(tokens) > 3 && at(len(tokens)-3).Is("owner") && at(len(tokens)-2).Is("to"):
		return false
	}
	return true
}

// runUncertain handles a statement that may not run. What it adds is taken to exist, so that
// later statements and queries can name it, and the tables that it concerns are in doubt.
func (s *script) runUncertain() {
	const reason = "whether this runs depends on data or settings that the files do not show"
	statement := s.Statement
	node := statement.Node
	switch {
	case node.GetDoStmt() != nil, node.GetCreateRoleStmt() != nil, node.GetGrantStmt().GetIsGrant(), node.GetCreateTrigStmt().GetReplace(),
		node.GetCreateExtensionStmt() != nil, node.GetCreateSchemaStmt() != nil, node.GetCreateSeqStmt() != nil,
		node.GetCreateStmt().GetRelation().GetRelpersistence() == "t", node.GetCreateTableAsStmt().GetInto().GetRel().GetRelpersistence() == "t":
		s.apply(statement)
	case !structural(statement):
	case onlyAdds(node):
		if changes := len(s.changed); s.apply(statement) == nil && len(s.changed) > changes {
			s.Skip(reason, s.Subject)
		}
	default:
		tables := s.TablesNamedIn(statement.Text)
		if len(tables) == 0 || slices.ContainsFunc(tables, func(t *catalog.Table) bool { return t.Name.Schema != catalog.TemporarySchema }) {
			s.Skip(reason, tables...)
		}
	}
}

func onlyAdds(node *pg.Node) bool {
	switch n := node.GetNode().(type) {
	case *pg.Node_CreateStmt, *pg.Node_CreateTableAsStmt, *pg.Node_ViewStmt, *pg.Node_CreateForeignTableStmt, *pg.Node_CreateFunctionStmt,
		*pg.Node_CreateEnumStmt, *pg.Node_CreateDomainStmt, *pg.Node_CompositeTypeStmt, *pg.Node_CreateForeignServerStmt:
		return true
	case *pg.Node_AlterTableStmt:
		return !slices.ContainsFunc(n.AlterTableStmt.Cmds, func(node *pg.Node) bool {
			return node.GetAlterTableCmd().Subtype != pg.AlterTableType_AT_AddColumn
		})
	}
	return false
}

var (
	attachesUnknown = regexp.MustCompile(`(?i)\battach\s+partition\s+\S*` + hole)
	makesPartition  = regexp.MustCompile(`(?is)^create\s+(unlogged\s+)?table\s.*(\bpartition\s+of|\(\s*like)\b|^alter\s+table\s.*\b(at|de)tach\s+partition\b`)
	target          = regexp.MustCompile(`(?is)^(?:(?:alter|drop)\s+(?:table|index)|(?:create|drop)\s.*?\bon)\s+(?:concurrently\s+)?(?:if\s+exists\s+)?(?:only\s+)?(\S*` + hole + `[^\s(]*)`)
)

// runIncomplete handles dynamic SQL with parts that are not known until it runs.
func (s *script) runIncomplete() {
	statement := s.Statement
	switch {
	case statement.Node.GetAlterDatabaseSetStmt() != nil && strings.Count(statement.Text, hole) == 1 && !s.maybe:
		s.apply(statement)
		return
	case !structural(statement):
		return
	case makesPartition.MatchString(statement.Text):
		for _, table := range s.TablesNamedIn(statement.Text) {
			table.RuntimePartitions = table.RuntimePartitions || table.PartitionKey != nil
		}
		return
	}
	tables := s.TablesNamedIn(statement.Text)
	if match := target.FindStringSubmatch(statement.Text); match != nil || strings.HasPrefix(statement.Text, hole) {
		name := catalog.Name{Name: hole}
		if match != nil {
			name = catalog.ParseName(match[1])
		}
		if tables = s.tablesLike(name); len(tables) == 0 || s.overPartitions {
			return
		}
	}
	s.Skip("this builds DDL from values that the files do not show", tables...)
}

// tablesLike finds the tables that a name with unknown parts can mean. If nothing of it is known,
// those are the tables that the code names, or failing that all.
func (s *script) tablesLike(name catalog.Name) []*catalog.Table {
	if strings.Trim(name.Name, hole) == "" {
		if named := s.TablesNamedIn(s.body + " " + s.caller.Text); len(named) > 0 {
			return named
		}
	}
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(name.Name), hole, ".*") + "$")
	return slices.DeleteFunc(s.Tables(), func(table *catalog.Table) bool {
		return !pattern.MatchString(table.Name.Name) && !slices.ContainsFunc(table.Indexes, func(i *catalog.Index) bool { return pattern.MatchString(i.Name) })
	})
}

// apply replays one DDL statement, and notes whether it changed anything.
func (s *script) apply(statement sqltext.Statement) *session.Error {
	revision := s.Revision
	problem := s.try(statement)
	if problem == nil && (s.Subject != nil || s.Revision != revision) {
		s.changed = append(s.changed, s.Subject)
	}
	return problem
}
