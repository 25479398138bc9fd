package advice

import (
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
)

type wording struct{ message, reason string }

var wordings = map[access.ObstacleKind]wording{
	access.LocalTime: {
		"Filter {column} by a range instead of {culprit}",
		"{culprit} hides the column from its indexes, and cannot be indexed itself, " +
			"since it depends on the session's settings.",
	},
	access.Cast: {
		"Compare {column} without a cast",
		"{culprit} converts the column in every row, so no index on it applies. Give the value the column's type, " +
			"{type}, instead.",
	},
	access.WiderValue: {
		"Compare {column} with a value of type {type}",
		"The value has type {culprit}, so the server converts the column in every row, and no index on it applies.",
	},
	access.Arithmetic: {
		"Move the arithmetic from {column} to the value",
		"{culprit} hides the column from its indexes, and an index on it could fail a write by overflowing.",
	},
	access.UnsafeExpression: {
		"Compare {column} itself, or store {culprit} in a column",
		"{culprit} hides the column from its indexes. It is not known to be immutable and to accept every value, " +
			"so an index on it could be refused, or fail a write.",
	},
	access.UnsafeSearch: {
		"Search an immutable expression or a stored column instead of {culprit}",
		"{culprit} is not known to be immutable and to accept every value, so it gets no index. " +
			"The usual causes are to_tsvector without a configuration, concat, unaccent and casts.",
	},
	access.OpenExpression: {
		"Spell out the constant in {culprit}",
		"An index cannot hold a parameter. Logs and pg_stat_statements show every constant as one: " +
			"if the application sends a constant, put the query into a query file with it.",
	},
	access.VolatileValue: {
		"Compare {column} with a value that is computed once",
		"{culprit}() is volatile, so it is called for every row and no index applies. " +
			"Use or declare a STABLE function, or call it in a scalar subquery.",
	},
	access.ArrayMember: {
		"Search {column} with @> instead of = ANY",
		"No index serves = ANY over an array column, but a GIN index serves @>.",
	},
	access.NullSafeEqual: {
		"Compare {column} with = and IS NULL instead of IS NOT DISTINCT FROM",
		"No index serves IS NOT DISTINCT FROM.",
	},
	access.ExpandedKeyset: {
		"Compare {culprit} as a row instead of with OR",
		"An ordered scan cannot start from an OR, so each page reads all the pages before it. " +
			"It can start from a comparison of rows.",
	},
}

func explain(table *catalog.Table, o access.Obstacle) pattern.Finding {
	columnType := ""
	if column := table.Column(o.Column); column != nil {
		columnType = column.Type.SQL
	}
	fill := strings.NewReplacer("{column}", quote.Ident(o.Column), "{culprit}", o.Culprit, "{type}", columnType).Replace
	finding := pattern.Finding{
		Subject: string(o.Kind) + " " + o.Column,
		Message: fill(wordings[o.Kind].message) + ", in " + table.Name.String(),
		Reason:  fill(wordings[o.Kind].reason),
	}
	if o.Kind == access.LocalTime && len(o.Plain) > 0 {
		finding.Reason += " The rewrite's range has a margin, which keeps it exact where clocks change at midnight."
	}
	if !isIndexed(table, o.Column) && o.Kind != access.OpenExpression {
		finding.Reason += " No index has the column yet: plan again once the query is changed."
	}
	return finding
}

func isIndexed(table *catalog.Table, column string) bool {
	return slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Column == column })
	})
}
