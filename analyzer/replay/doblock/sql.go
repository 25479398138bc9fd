package doblock

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// run runs one piece of SQL of a PL/pgSQL body, and returns its rows.
func (s *script) run(sql *plpgsql.SQL) rows {
	if s.start.File != "" {
		s.Statement.Position = sqltext.Position{File: s.start.File, Line: s.start.Line + sql.Line}
	}
	found := s.execute(sql.Text)
	if !sql.Dynamic {
		return found
	}
	built := found.scalar()
	defer set(&s.uncertain, s.uncertain || built.unsure)()
	return s.execute(built.text)
}

// execute runs SQL text, and returns the rows of its last statement.
func (s *script) execute(text string) (found rows) {
	if _, ok := s.parsed[text]; !ok {
		s.parsed[text] = sqltext.Schema(sqltext.File{Text: text})
	}
	// An index that is attached under an unknown name belongs to a partition that is created at run time.
	defer set(&s.overPartitions, s.overPartitions || attachesUnknown.MatchString(text))()
	position := s.Statement.Position
	for _, statement := range s.parsed[text] {
		s.step()
		statement.Position = position
		s.Statement, s.Subject = statement, nil
		found = s.runStatement(statement.Node)
	}
	return found
}

// runStatement runs the current statement, whose node is nil if it did not parse.
func (s *script) runStatement(node *pg.Node) rows {
	switch query := node.GetSelectStmt(); {
	case query != nil && query.IntoClause == nil:
		return s.query(query, nil)
	case node.GetCallStmt() != nil:
		s.call(node.GetCallStmt().Funccall, nil)
	case strings.Contains(s.Statement.Text, hole):
		s.runIncomplete()
	case node.GetDoStmt() != nil:
		s.do(node.GetDoStmt())
	case s.uncertain:
		s.runUncertain()
	case node != nil || session.ChangesSchema.MatchString(s.Statement.Text):
		s.runCertain()
	}
	return rows{}
}

func (s *script) runCertain() {
	switch problem := s.apply(); {
	case problem == nil:
		if slices.ContainsFunc(s.handlers, hidesViolations) && checksRows(s.Statement.Node) {
			s.Skip("the table's rows can make this fail, and the block would hide that", s.Subject)
		}
	case handlerFor(s.handlers, problem) != nil:
		panic(problem)
	default:
		s.Report(problem)
	}
}

// checksRows reports whether the rows of a table can make a statement fail.
func checksRows(node *pg.Node) bool {
	return node.GetIndexStmt().GetUnique() || tree.Contains(node, func(node *pg.Node) bool {
		kind := node.GetAlterTableCmd().GetSubtype()
		return kind == pg.AlterTableType_AT_AddConstraint || kind == pg.AlterTableType_AT_SetNotNull ||
			kind == pg.AlterTableType_AT_AlterColumnType
	})
}

// unimportantObjects are the kinds of object, after CREATE, ALTER or DROP, that no plan depends on.
var unimportantObjects = sqltext.NewKeywords(
	"role user group database system default sequence subscription tablespace temp temporary")

// affectsPlans reports whether a statement can change something that a plan depends on. Privileges, owners
// and comments do not count, since generated SQL reads them from the server when it runs.
func affectsPlans(statement sqltext.Statement) bool {
	tokens := sqltext.Tokens(statement.Text)
	n := len(tokens)
	if n == 0 || strings.Contains(tokens[0].Text, hole) {
		return n > 0
	}
	changesOwner := n > 3 && tokens[n-3].Is("owner") && tokens[n-2].Is("to")
	return n > 1 && tokens[0].Is("create", "alter", "drop", "import", "do") && !unimportantObjects.Has(tokens[1]) &&
		!changesOwner
}

// runUncertain handles a statement that may or may not run. What it adds is assumed to exist, so that
// later statements and queries can name it. The tables that it concerns are put in doubt.
func (s *script) runUncertain() {
	const reason = "whether this runs depends on data or settings that the files do not show"
	isLasting := func(table *catalog.Table) bool { return table.Name.Schema != catalog.TemporarySchema }
	switch node := s.Statement.Node; {
	case isHarmless(node):
		s.apply()
	case !affectsPlans(s.Statement):
	case onlyAdds(node):
		if changes := len(s.changed); s.apply() == nil && len(s.changed) > changes {
			s.Skip(reason, s.Subject)
		}
	default:
		if tables := s.TablesNamedIn(s.Statement.Text); len(tables) == 0 || slices.ContainsFunc(tables, isLasting) {
			s.Skip(reason, tables...)
		}
	}
}

// isHarmless reports whether it is safe to assume that a statement ran.
func isHarmless(node *pg.Node) bool {
	created := cmp.Or(node.GetCreateStmt().GetRelation(), node.GetCreateTableAsStmt().GetInto().GetRel())
	return created.GetRelpersistence() == "t" || node.GetGrantStmt().GetIsGrant() ||
		node.GetCreateTrigStmt().GetReplace() || node.GetCreateRoleStmt() != nil || node.GetCreateSeqStmt() != nil ||
		node.GetCreateExtensionStmt() != nil || node.GetCreateSchemaStmt() != nil
}

func onlyAdds(node *pg.Node) bool {
	switch n := node.GetNode().(type) {
	case *pg.Node_CreateStmt, *pg.Node_CreateTableAsStmt, *pg.Node_ViewStmt, *pg.Node_CreateForeignTableStmt,
		*pg.Node_CreateFunctionStmt, *pg.Node_CreateEnumStmt, *pg.Node_CreateDomainStmt,
		*pg.Node_CompositeTypeStmt, *pg.Node_CreateForeignServerStmt:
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
	makesPartition  = regexp.MustCompile(`(?is)^create\s+(unlogged\s+)?table\s.*(\bpartition\s+of|\(\s*like)\b|` +
		`^alter\s+table\s.*\b(at|de)tach\s+partition\b`)
	// target captures the table or index that a statement is about, if part of its name is unknown.
	target = regexp.MustCompile(`(?is)^(?:(?:alter|drop)\s+(?:table|index)|(?:create|drop)\s.*?\bon)\s+` +
		`(?:concurrently\s+)?(?:if\s+exists\s+)?(?:only\s+)?(\S*` + hole + `[^\s(]*)`)
)

// runIncomplete handles dynamic SQL with parts that are not known until it runs.
func (s *script) runIncomplete() {
	statement := s.Statement
	switch {
	case statement.Node.GetAlterDatabaseSetStmt() != nil && strings.Count(statement.Text, hole) == 1 && !s.uncertain:
		// Only the name of the database is unknown.
		s.apply()
		return
	case !affectsPlans(statement):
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
		return !pattern.MatchString(table.Name.Name) &&
			!slices.ContainsFunc(table.Indexes, func(i *catalog.Index) bool { return pattern.MatchString(i.Name) })
	})
}

// apply replays the current statement, and notes whether it changed anything.
func (s *script) apply() *session.Error {
	revision := s.Revision
	problem := s.replay(s.Session, s.Statement)
	if problem == nil && (s.Subject != nil || s.Revision != revision) {
		s.changed = append(s.changed, s.Subject)
	}
	return problem
}
