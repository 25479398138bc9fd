package statistics

import (
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/patterns/pattern"
)

// These rules need no evidence, since tune measures what they propose.

func countedDistinct(u use) (findings []pattern.Finding) {
	for _, column := range u.Reads {
		counted := u.Counted[u.Table.Name][column]
		if counted.Distinct == 0 {
			continue
		}
		// As ANALYZE does, take many values to grow with the table.
		setting := counted.Distinct
		if setting > counted.Rows/10 {
			setting /= -counted.Rows
		}
		findings = append(findings, u.distinct(column, setting,
			fmt.Sprintf("%s has %.0f values, which ANALYZE's sample gets badly wrong.", column, counted.Distinct))...)
		if counted.Typical == 0 || counted.Rows/counted.Distinct < misleading*counted.Typical {
			continue
		}
		for _, skewed := range u.distinct(column, -1/counted.Typical, fmt.Sprintf("A few values of %s have most of "+
			"the rows, and a usual one has %.0f. This setting makes the planner expect that.", column,
			counted.Typical)) {
			skewed.Subject += " for a usual value"
			findings = append(findings, skewed)
		}
	}
	return findings
}

func columnsUsedTogether(u use) []pattern.Finding {
	operands := filtered(u.Access, access.Equal, access.In, access.NotEqual, access.Range, access.IsNull,
		access.NotNull)
	operands = slices.DeleteFunc(operands, func(o access.Operand) bool { return !isOrdered(o.Type()) })
	return slices.Concat(
		u.object(operands, fmt.Sprintf("%s filters by %s, and the planner misjudges how many rows match.",
			u.queryName(), labels(operands))),
		u.object(u.Group, fmt.Sprintf("%s groups by %s, and the planner misjudges how many groups there are.",
			u.queryName(), labels(u.Group))))
}

func eachExpression(u use) (findings []pattern.Finding) {
	for _, o := range filtered(u.Access, access.Equal, access.In, access.Range, access.IsNull, access.NotNull) {
		findings = append(findings, u.object([]access.Operand{o},
			fmt.Sprintf("%s filters by %s, for which the planner has no statistics.", u.queryName(), label(o)))...)
	}
	return findings
}

func eachTarget(u use) (findings []pattern.Finding) {
	for _, c := range u.Conditions {
		if column := c.Operand.Column; u.hasChoice && (c.Test == access.Equal || c.Test == access.In) &&
			!u.Table.IsUnique(column) && !c.Operand.Type().Is("bool") && !c.Operand.Type().IsEnum() {
			findings = append(findings, u.target(column,
				fmt.Sprintf("%s looks up %s, whose values the usual sample describes badly.", u.queryName(),
					column))...)
		}
	}
	return findings
}
