package relations

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// The grammar gives a trigger's timing and events as bits.
var (
	triggerTimings = map[int32]string{0: "after", 2: "before", 64: "instead of"}
	triggerEvents  = []struct {
		bit  int32
		name string
	}{{4, "insert"}, {16, "update"}, {8, "delete"}, {32, "truncate"}}
)

func CreateTrigger(s *session.Session, statement *pg.CreateTrigStmt) {
	table := s.Changing(s.RequireNamed(statement.Relation))
	if existing := table.Trigger(statement.Trigname); existing != nil {
		if !statement.Replace {
			session.Fail(session.DuplicateObject, "trigger %q for relation %q already exists",
				existing.Name, table.Name)
		}
		s.Drop(existing)
	}
	trigger := &catalog.Trigger{
		Name: statement.Trigname, Position: s.Statement.Position, Function: catalog.DottedName(statement.Funcname),
		Table: table, Timing: triggerTimings[statement.Timing], UpdateColumns: tree.Words(statement.Columns),
		ForEachRow: statement.Row, Arguments: tree.Words(statement.Args), IsConstraint: statement.Isconstraint,
		Deferrable: statement.Deferrable, InitiallyDeferred: statement.Initdeferred,
	}
	for _, event := range triggerEvents {
		if statement.Events&event.bit != 0 {
			trigger.Events = append(trigger.Events, event.name)
		}
	}
	for _, node := range statement.TransitionRels {
		if transition := node.GetTriggerTransition(); transition.IsNew {
			trigger.NewTable = transition.Name
		} else {
			trigger.OldTable = transition.Name
		}
	}
	if function := s.Lookup().CalledFunction(&pg.FuncCall{Funcname: statement.Funcname}); function != nil {
		trigger.Function = function.Name
		function.UsedBy(trigger, func() { trigger.Function = function.Name })
	}
	if statement.WhenClause != nil {
		trigger.When = &catalog.Expr{Node: tree.Copy(statement.WhenClause)}
		bind.OldAndNew(s, trigger, table, trigger.When.Node)
	}
	catalog.UseColumns(trigger, table, trigger.UpdateColumns)
	s.Add(trigger)
}

func CreateRule(s *session.Session, node *pg.Node) {
	statement := node.GetRuleStmt()
	table := s.Changing(s.RequireNamed(statement.Relation))
	if statement.Event == pg.CmdType_CMD_SELECT && len(statement.Actions) == 1 {
		// Old dumps break a dependency cycle by creating a table and then turning it into a view.
		table.Kind = catalog.View
		defineView(s, table, statement.Actions[0], nil)
		return
	}
	if existing := table.Rule(statement.Rulename); existing != nil {
		if !statement.Replace {
			session.Fail(session.DuplicateObject, "rule %q for relation %q already exists", existing.Name, table.Name)
		}
		s.Drop(existing)
	}
	rule := &catalog.Rule{Name: statement.Rulename, Definition: &catalog.Expr{Node: tree.Copy(node)}, Table: table}
	statement = rule.Definition.Node.GetRuleStmt()
	follow := func() { statement.Relation.Schemaname, statement.Relation.Relname = table.Name.Schema, table.Name.Name }
	follow()
	table.UsedBy(rule, follow)
	bind.OldAndNew(s, rule, table, append([]*pg.Node{statement.WhereClause}, statement.Actions...)...)
	s.Add(rule)
}

func CreateStatistics(s *session.Session, statement *pg.CreateStatsStmt) {
	table := s.RequireTable(catalog.ObjectName(statement.Relations[0]))
	var name catalog.Name
	if len(statement.Defnames) > 0 {
		name = s.Qualify(catalog.DottedName(statement.Defnames))
	}
	if s.Lookup().Statistics(name) != nil {
		if !statement.IfNotExists {
			session.Fail(session.DuplicateObject, "statistics object %q already exists", name)
		}
		return
	}
	keys := lists.Map(statement.Exprs, func(node *pg.Node) catalog.IndexKey {
		return newKey(node.GetStatsElem().Name, node.GetStatsElem().Expr, nil, nil)
	})
	addStatistics(s, table, name, tree.Words(statement.StatTypes), keys)
}

func addStatistics(
	s *session.Session, table *catalog.Table, name catalog.Name, kinds []string, keys []catalog.IndexKey,
) {
	if name == (catalog.Name{}) {
		columns := lists.Map(keys, func(key catalog.IndexKey) string { return cmp.Or(key.Column, "expr") })
		taken := func(name catalog.Name) bool { return s.Lookup().Statistics(name) != nil }
		name = table.Name.Sibling(ChooseName(table.Name, columns, "stat", taken))
	}
	statistics := &catalog.Statistics{Name: name, Kinds: slices.Clone(kinds), Table: table}
	statistics.Keys = bindKeys(s, keys, statistics, table)
	s.Add(statistics)
}
