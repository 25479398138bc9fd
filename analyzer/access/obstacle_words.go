package access

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

type wording struct{ message, reason string }

var wordings = map[ObstacleKind]wording{
	LocalTime: {
		"Filter {column} by a range instead of {culprit}",
		"{culprit} hides the column from its indexes, and cannot be indexed itself, " +
			"since it depends on the session's settings.",
	},
	Cast: {
		"Compare {column} without a cast",
		"{culprit} converts the column in every row, so no index on it applies. Give the value the column's type, " +
			"{type}, instead.",
	},
	WiderValue: {
		"Compare {column} with a value of type {type}",
		"The value has type {culprit}, so the server converts the column in every row, and no index on it applies.",
	},
	Arithmetic: {
		"Move the arithmetic from {column} to the value",
		"{culprit} hides the column from its indexes, and an index on it could fail a write by overflowing.",
	},
	UnsafeExpression: {
		"Compare {column} itself, or store {culprit} in a column",
		"{culprit} hides the column from its indexes. It is not known to be immutable and to accept every value, " +
			"so an index on it could be refused, or fail a write.",
	},
	UnsafeSearch: {
		"Search an immutable expression or a stored column instead of {culprit}",
		"{culprit} is not known to be immutable and to accept every value, so it gets no index. " +
			"The usual causes are to_tsvector without a configuration, concat, unaccent and casts.",
	},
	OpenExpression: {
		"Spell out the constant in {culprit}",
		"An index cannot hold a parameter. Logs and pg_stat_statements show every constant as one: " +
			"if the application sends a constant, put the query into a query file with it.",
	},
	VolatileValue: {
		"Compare {column} with a value that is computed once",
		"{culprit}() is volatile, so it is called for every row and no index applies. " +
			"Use or declare a STABLE function, or call it in a scalar subquery.",
	},
	ArrayMember: {
		"Search {column} with @> instead of = ANY",
		"No index serves = ANY over an array column, but a GIN index serves @>.",
	},
	NullSafeEqual: {
		"Compare {column} with = and IS NULL instead of IS NOT DISTINCT FROM",
		"No index serves IS NOT DISTINCT FROM.",
	},
	ExpandedKeyset: {
		"Compare {culprit} as a row instead of with OR",
		"An ordered scan cannot start from an OR, so each page reads all the pages before it. " +
			"It can start from a comparison of rows.",
	},
}

// Explain says what to do about an obstacle on a table, and why.
func (o Obstacle) Explain(table *catalog.Table) (message, reason string) {
	columnType := ""
	if column := table.Column(o.Column); column != nil {
		columnType = column.Type.SQL
	}
	fill := strings.NewReplacer("{column}", quote.Ident(o.Column), "{culprit}", o.Culprit, "{type}", columnType).Replace
	return fill(wordings[o.Kind].message), fill(wordings[o.Kind].reason)
}

// GivesUniqueKey is true when the query gives every column of a unique key, so its other filters cost nothing.
func (a *Access) GivesUniqueKey() bool {
	return slices.ContainsFunc(a.Table.Indexes, func(index *catalog.Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return !slices.ContainsFunc(a.Conditions, func(c Condition) bool {
				// A join reaches the table by its key only if something else comes first.
				return key.Column != "" && c.Operand.Column == key.Column && !c.Optional &&
					(c.Test == Equal || c.Test == In) &&
					(c.Values[0].Kind != Joined || a.Join != Inner || len(c.Values[0].From) == 0)
			})
		})
	})
}
