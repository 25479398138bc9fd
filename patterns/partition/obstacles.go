package partition

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/idiom/trigger"
	"schemagen/patterns/pattern"
)

// obstacles returns, as clauses, all that a conversion would break or could not carry over.
func obstacles(in *pattern.Input, s *series) []string {
	for _, installation := range in.Installed(s.table) {
		if installation.Pattern != id {
			return []string{fmt.Sprintf("%s has derived %s from it, so undo that migration first",
				installation.Pattern, installation.Name)}
		}
	}
	screen := partitioning.NewScreen(in.Catalog, s.table, s.column.Name)
	found := slices.Concat(doubts(s.table), s.typeObstacles(), s.ownObstacles(), s.dependentObstacles(in.Catalog),
		s.triggerObstacles(in.Catalog), s.publicationObstacles(in.Catalog), functionObstacles(in.Catalog, screen))
	if reason := in.Catalog.Managed(s.table).Reason(); reason != "" {
		found = append(found, reason)
	}
	for _, query := range s.queries {
		for _, reliance := range partitioning.Reliances(query, s.table, s.column.Name) {
			found = append(found, label(query)+" "+reliance)
		}
	}
	for _, query := range s.loneTruncates {
		found = append(found, label(query)+" "+partitioning.TruncatesAlone)
	}
	for i, text := range s.unread {
		if reliance := screen.Reliance(text); reliance != "" {
			found = append(found, "the statement at "+in.Unread[i].Position.String()+" "+reliance)
		}
	}
	return found
}

func doubts(table *catalog.Table) clauses {
	if len(table.Doubts) == 0 {
		return nil
	}
	return clauses{"its definition is in doubt since " + table.Doubts[0].Position.String()}
}

// clauses collects obstacles.
type clauses []string

func (c *clauses) add(applies bool, format string, args ...any) {
	if applies {
		*c = append(*c, fmt.Sprintf(format, args...))
	}
}

func (s *series) typeObstacles() (found clauses) {
	found.add(!s.column.IsTime(),
		"%s is a number and no date or timestamp, so the unit of a partition's bounds is unknown", s.column.Name)
	return found
}

func (s *series) ownObstacles() (found clauses) {
	domain := s.column.Type.Defined
	found.add(!s.column.NotNull && (domain == nil || !domain.NotNull), "%s is nullable", s.column.Name)
	found.add(s.column.Generated != nil, "%s is a generated column", s.column.Name)
	found.add(s.table.Unlogged, "the table is unlogged")
	found.add(!slices.Contains([]string{"", "heap", "columnar"}, s.table.AccessMethod),
		"the table is stored by %s", s.table.AccessMethod)
	found.add(len(s.table.Inherits)+len(s.table.Heirs) > 0, "the table takes part in inheritance")
	for _, c := range s.table.Constraints {
		found.add(c.Kind == catalog.Exclusion || c.Temporal, "exclusion constraint %s cannot span partitions", c.Name)
		found.add(c.NoInherit, "constraint %s is NO INHERIT", c.Name)
		found.add(c.Kind == catalog.ForeignKey && (c.NotValid || c.NotEnforced), "foreign key %s is not validated",
			c.Name)
	}
	return found
}

func (s *series) dependentObstacles(schema *catalog.Catalog) (found clauses) {
	for _, dependent := range schema.Dependents(s.table) {
		switch dependent.Kind {
		case "publication", "statistics":
		case string(catalog.View):
			for _, reliance := range partitioning.ViewReliances(schema, dependent.Table, s.table, s.column.Name) {
				found.add(true, "%s %s", dependent, reliance)
			}
		case string(catalog.ForeignKey):
			found.add(true, "%s points at the table", dependent)
		default:
			found.add(true, "%s would stay with the old table", dependent)
		}
	}
	return found
}

// functionObstacles looks at the statements in function bodies, which the workload seldom shows.
func functionObstacles(schema *catalog.Catalog, screen *partitioning.Screen) (found clauses) {
	for _, function := range schema.Functions {
		for _, reliance := range partitioning.FunctionReliances(schema, function, screen) {
			found.add(true, "function %s %s", function.Name, reliance)
		}
	}
	return found
}

func (s *series) triggerObstacles(schema *catalog.Catalog) (found clauses) {
	found = deleteTriggers(s.table)
	for _, t := range userTriggers(s.table) {
		if !t.ForEachRow {
			continue
		}
		found.add(t.OldTable+t.NewTable != "", "row trigger %s has a transition table", t.Name)
		function := trigger.Function(schema, t)
		found.add(function.Mentions("tg_table_name") || function.Mentions("tg_relname") ||
			function.Mentions("tg_relid"),
			"trigger %s reads the table's name, and would get a partition's", t.Name)
		found.add(slices.Contains(trigger.AssignedBy(schema, t), s.column.Name) ||
			t.Timing == "before" && slices.Contains(t.Arguments, s.column.Name),
			"trigger %s sets %s", t.Name, s.column.Name)
	}
	return found
}

func deleteTriggers(table *catalog.Table) (found clauses) {
	for _, member := range table.Family() {
		for _, t := range userTriggers(member) {
			found.add(slices.Contains(t.Events, "delete"), "dropping a partition would not fire trigger %s on %s",
				t.Name, member.Name)
		}
	}
	return found
}

// userTriggers leaves out those that keep our derived tables, which the upkeep functions refresh.
func userTriggers(table *catalog.Table) []*catalog.Trigger {
	return slices.DeleteFunc(slices.Clone(table.Triggers), func(t *catalog.Trigger) bool {
		return strings.HasPrefix(t.Name, "schemagen_")
	})
}
