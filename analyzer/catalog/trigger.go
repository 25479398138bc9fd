package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (t *Trigger) identify() Dependent { return Dependent{"trigger", t.Name, t.table} }

func (t *Trigger) remove(*replay) { t.table.Triggers = without(t.table.Triggers, t) }

func (t *Table) trigger(name string) *Trigger {
	return first(t.Triggers, func(trigger *Trigger) bool { return trigger.Name == name })
}

// The grammar gives a trigger's timing and events as bits.
var (
	triggerTimings = map[int32]string{0: "after", 2: "before", 64: "instead of"}
	triggerEvents  = []struct {
		bit  int32
		name string
	}{{4, "insert"}, {16, "update"}, {8, "delete"}, {32, "truncate"}}
)

func (r *replay) createTrigger(statement *pg.CreateTrigStmt) {
	table := r.changing(r.table(relationName(statement.Relation)))
	if existing := table.trigger(statement.Trigname); existing != nil {
		if !statement.Replace {
			fail(duplicateObject, "trigger %q for relation %q already exists", existing.Name, table.Name.String())
		}
		r.drop(existing)
	}
	trigger := &Trigger{
		Name: statement.Trigname, Position: r.statement.Position, Function: dotted(statement.Funcname), table: table,
		Timing: triggerTimings[statement.Timing], UpdateColumns: tree.Words(statement.Columns), ForEachRow: statement.Row,
		Arguments: tree.Words(statement.Args), IsConstraint: statement.Isconstraint,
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
	if function := r.calledFunction(&pg.FuncCall{Funcname: statement.Funcname}); function != nil {
		trigger.Function = function.Name
		function.usedBy(trigger, func() { trigger.Function = function.Name })
	}
	if statement.WhenClause != nil {
		trigger.When = &Expr{tree.Copy(statement.WhenClause)}
		(&binder{replay: r, by: trigger}).walk(trigger.When.Node, oldAndNew(table))
	}
	useColumns(trigger, table, trigger.UpdateColumns)
	r.number(trigger)
	r.partNames[trigger.Name] = append(r.partNames[trigger.Name], table)
	table.Triggers = append(table.Triggers, trigger)
}

// oldAndNew is what a trigger's condition or a rule can name.
func oldAndNew(table *Table) *scope {
	return &scope{items: []*fromItem{tableItem(table, "old"), tableItem(table, "new")}, open: true}
}

func (rule *Rule) identify() Dependent { return Dependent{"rule", rule.Name, rule.table} }

func (rule *Rule) remove(*replay) { rule.table.Rules = without(rule.table.Rules, rule) }

func (t *Table) rule(name string) *Rule {
	return first(t.Rules, func(rule *Rule) bool { return rule.Name == name })
}

func (rule *Rule) rename(name string) {
	rule.Name, rule.Definition.Node.GetRuleStmt().Rulename = name, name
}

func (r *replay) createRule(node *pg.Node) {
	statement := node.GetRuleStmt()
	table := r.changing(r.table(relationName(statement.Relation)))
	if statement.Event == pg.CmdType_CMD_SELECT && len(statement.Actions) == 1 {
		// Old dumps break a circle of dependencies by making a table, then turning it into a view.
		table.Kind = View
		r.defineView(table, statement.Actions[0], nil)
		return
	}
	if existing := table.rule(statement.Rulename); existing != nil {
		if !statement.Replace {
			fail(duplicateObject, "rule %q for relation %q already exists", existing.Name, table.Name.String())
		}
		r.drop(existing)
	}
	rule := &Rule{Name: statement.Rulename, Definition: &Expr{tree.Copy(node)}, table: table}
	statement = rule.Definition.Node.GetRuleStmt()
	follow := func() { statement.Relation.Schemaname, statement.Relation.Relname = table.Name.Schema, table.Name.Name }
	follow()
	table.usedBy(rule, follow)
	(&binder{replay: r, by: rule}).walkAll(append([]*pg.Node{statement.WhereClause}, statement.Actions...), oldAndNew(table))
	r.number(rule)
	table.Rules = append(table.Rules, rule)
}

func (s *Statistics) identify() Dependent { return Dependent{"statistics", s.Name.String(), s.table} }

func (s *Statistics) remove(r *replay) {
	s.table.Statistics = without(s.table.Statistics, s)
	delete(r.statistics, s.Name)
}

func (r *replay) createStatistics(statement *pg.CreateStatsStmt) {
	table := r.table(objectName(statement.Relations[0]))
	var name Name
	if len(statement.Defnames) > 0 {
		name = r.place(dotted(statement.Defnames))
	}
	if r.statistics[name] != nil {
		if !statement.IfNotExists {
			fail(duplicateObject, "statistics object %q already exists", name.String())
		}
		return
	}
	r.addStatistics(table, name, tree.Words(statement.StatTypes), tree.Map(statement.Exprs, func(node *pg.Node) IndexKey {
		return newKey(node.GetStatsElem().Name, node.GetStatsElem().Expr, nil, nil)
	}))
}

func (r *replay) addStatistics(table *Table, name Name, kinds []string, keys []IndexKey) {
	if name == (Name{}) {
		columns := tree.Map(keys, func(key IndexKey) string { return cmp.Or(key.Column, "expr") })
		name = Name{table.Name.Schema, chooseName(table.Name, columns, "stat", func(name Name) bool { return r.statistics[name] != nil })}
	}
	statistics := &Statistics{Name: name, Kinds: slices.Clone(kinds), table: table}
	statistics.Keys = r.bindKeys(keys, statistics, table)
	r.number(statistics)
	r.statistics[name], table.Statistics = statistics, append(table.Statistics, statistics)
}

func (r *replay) moveStatistics(statistics *Statistics, to Name) {
	delete(r.statistics, statistics.Name)
	statistics.Name, r.statistics[to] = to, statistics
}
