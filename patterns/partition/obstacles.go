package partition

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/partitioning"
	"schemagen/analyzer/schema"
	"schemagen/patterns/pattern"
)

// obstacles returns, as clauses, all that a conversion would break or could not carry over.
func obstacles(in *pattern.Input, s *series) []string {
	found := slices.Concat(doubts(s.table), s.typeObstacles(), s.ownObstacles(), s.dependentObstacles(in.Catalog), s.triggerObstacles(in.Catalog),
		s.publicationObstacles(in.Catalog), s.functionObstacles(in.Catalog))
	for _, query := range s.queries {
		for _, reliance := range partitioning.Reliances(query, s.table, s.column.Name) {
			found = append(found, label(query)+" "+reliance)
		}
	}
	return found
}

func doubts(table *schema.Table) clauses {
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
	found.add(!s.column.IsTime(), "%s is a number and no date or timestamp, so the unit of a partition's bounds is unknown", s.column.Name)
	return found
}

func (s *series) ownObstacles() (found clauses) {
	domain := s.column.Type.Defined
	found.add(!s.column.NotNull && (domain == nil || !domain.NotNull), "%s is nullable", s.column.Name)
	found.add(s.column.Generated != nil, "%s is a generated column", s.column.Name)
	found.add(s.table.Unlogged, "the table is unlogged")
	found.add(s.table.AccessMethod != "" && s.table.AccessMethod != "heap", "the table is stored by %s", s.table.AccessMethod)
	found.add(len(s.table.Inherits)+len(s.table.Heirs) > 0, "the table takes part in inheritance")
	for _, c := range s.table.Constraints {
		found.add(c.Kind == schema.Exclusion || c.Temporal, "exclusion constraint %s cannot span partitions", c.Name)
		found.add(c.NoInherit, "constraint %s is NO INHERIT", c.Name)
		found.add(c.Kind == schema.ForeignKey && (c.NotValid || c.NotEnforced), "foreign key %s is not validated", c.Name)
	}
	return found
}

func (s *series) dependentObstacles(catalog *schema.Catalog) (found clauses) {
	for _, dependent := range catalog.Dependents(s.table) {
		switch dependent.Kind {
		case "publication", "statistics":
		case string(schema.View):
			for _, reliance := range partitioning.ViewReliances(catalog, dependent.Table, s.table, s.column.Name) {
				found.add(true, "%s %s", dependent, reliance)
			}
		case string(schema.ForeignKey):
			found.add(true, "%s points at the table", dependent)
		default:
			found.add(true, "%s would stay with the old table", dependent)
		}
	}
	return found
}

var readsTableName = regexp.MustCompile(`(?i)\btg_(table_name|relname|relid)\b`)

func (s *series) triggerObstacles(catalog *schema.Catalog) (found clauses) {
	found = deleteTriggers(catalog, s.table)
	setsTime := regexp.MustCompile(`(?is)(?:(?:;|\b(?:begin|then|else|loop))\s*(?:--[^\n]*\s*)*new\.` + word(s.column.Name) + `\s*:?=|\binto\s+new\.` + word(s.column.Name) + `)`)
	for _, trigger := range userTriggers(catalog, s.table) {
		if !trigger.ForEachRow {
			continue
		}
		body := triggerFunction(catalog, trigger).Body
		found.add(trigger.OldTable+trigger.NewTable != "", "row trigger %s has a transition table", trigger.Name)
		found.add(readsTableName.MatchString(body), "trigger %s reads the table's name, and would get a partition's", trigger.Name)
		found.add(trigger.Timing == "before" && (setsTime.MatchString(body) || slices.Contains(trigger.Arguments, s.column.Name)),
			"trigger %s sets %s", trigger.Name, s.column.Name)
	}
	return found
}

func deleteTriggers(catalog *schema.Catalog, table *schema.Table) (found clauses) {
	for _, member := range table.Family() {
		for _, trigger := range userTriggers(catalog, member) {
			found.add(slices.Contains(trigger.Events, "delete"), "dropping a partition would not fire trigger %s on %s", trigger.Name, member.Name)
		}
	}
	return found
}

// userTriggers leaves out those of other patterns, which say so on their function and cope with partitions.
func userTriggers(catalog *schema.Catalog, table *schema.Table) []*schema.Trigger {
	return slices.DeleteFunc(slices.Clone(table.Triggers), func(trigger *schema.Trigger) bool {
		return strings.HasPrefix(triggerFunction(catalog, trigger).Comment, "schemagen:")
	})
}

// triggerFunction is empty for a function that the files do not define, such as an extension's.
func triggerFunction(catalog *schema.Catalog, trigger *schema.Trigger) *schema.Function {
	for _, function := range catalog.Overloads(trigger.Function) {
		if len(function.Arguments) == 0 {
			return function
		}
	}
	return &schema.Function{}
}
