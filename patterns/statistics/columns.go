package statistics

import (
	"fmt"
	"slices"
	"strconv"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	// defaultTarget is how many common values ANALYZE keeps, and raisedTarget what a finding sets.
	defaultTarget, raisedTarget = 100, 1000
	// misleading is how many times larger than a typical value's rows the mean must be.
	misleading = 20
	// costlyRows is the estimate for one value from which the planner may prefer another plan to its index.
	costlyRows = 100
)

// otherValueRows is the planner's estimate for a value that is not among the common ones, or 0 if unknown.
func (u use) otherValueRows(column string) float64 {
	figures := u.captured(column)
	others := figures.Distinct - float64(figures.CommonValues)
	if figures.CommonValues == 0 || others <= 0 {
		return 0
	}
	return max(1, u.Sizes.Of(u.Table).Rows*(1-figures.NullFraction-figures.CommonShare)/others)
}

// typicalRows finds lookups by values that the planner cannot see, as from a recursive query or unnest.
// It costs each at the mean rows per value, which a few huge values can make far too high.
func typicalRows(u use) (findings []pattern.Finding) {
	for _, c := range u.Conditions {
		column := c.Operand.Column
		if c.Test != access.Equal && c.Test != access.In || isGiven(c) || c.Optional || c.FromPolicy ||
			c.Values[0].Column != "" || c.Values[0].Kind == access.Computed && c.Test == access.Equal {
			continue
		}
		rows, figures, typical := u.Sizes.Of(u.Table).Rows, u.captured(column), u.otherValueRows(column)
		if typical == 0 || figures.Distinct < 2*float64(figures.CommonValues) || !u.hasIndexStarting(column) {
			continue
		}
		if mean := rows * (1 - figures.NullFraction) / figures.Distinct; mean >= max(misleading*typical, costlyRows) {
			findings = append(findings, u.distinct(column, -1/typical, fmt.Sprintf("%s looks up %s by values that "+
				"the planner cannot see, so it expects the mean of %.0f rows for each and may read the whole table. "+
				"All but %d values have about %.0f rows, and this setting makes it expect that.",
				u.queryName(), column, mean, figures.CommonValues, typical))...)
		}
	}
	return findings
}

// fullList finds a sorted page that is filtered by a column with more common values than ANALYZE keeps.
func fullList(u use) (findings []pattern.Finding) {
	if !u.hasChoice || !slices.ContainsFunc(u.query.Accesses, isSortedPage) {
		return nil
	}
	for _, o := range pinned(u.Access) {
		rows := u.otherValueRows(o.Column)
		if u.captured(o.Column).CommonValues == defaultTarget && rows >= costlyRows && !u.hasOrderedIndex(o.Column) {
			findings = append(findings, u.target(o.Column, fmt.Sprintf("%s filters by %s, which has more common "+
				"values than the %d that ANALYZE keeps. So the planner expects %.0f rows even for a rare value, "+
				"and may read the table in the page's order to find them.",
				u.queryName(), o.Column, defaultTarget, rows))...)
		}
	}
	return findings
}

func (u use) hasIndexStarting(column string) bool {
	return slices.ContainsFunc(u.Table.Indexes, func(index *catalog.Index) bool {
		return index.Keys[0].Column == column
	})
}

// hasOrderedIndex is true when an index finds the rows of the column's one value in the page's order.
func (u use) hasOrderedIndex(column string) bool {
	return len(u.Order) > 0 && contains(filtered(u.Access, access.Equal), access.Operand{Column: column}) &&
		slices.ContainsFunc(u.Table.Indexes, func(index *catalog.Index) bool {
			return index.HasKey(column) && contains(u.operandsOf(index.Keys[1:]), u.Order[0].Operand)
		})
}

// distinct proposes a number of distinct values: a count, or a share of the rows if negative.
// A setting that the schema has already stays.
func (u use) distinct(column string, count float64, reason string) []pattern.Finding {
	if slices.ContainsFunc(u.Table.Column(column).Options, func(o catalog.Option) bool {
		return o.Name == "n_distinct"
	}) {
		return nil
	}
	twoDigits, _ := strconv.ParseFloat(strconv.FormatFloat(count, 'g', 2, 64), 64)
	setting := strconv.FormatFloat(twoDigits, 'f', -1, 64)
	return []pattern.Finding{{
		Subject: "n_distinct " + column,
		Title:   "set n_distinct of " + u.Table.Name.Name + " " + column,
		Message: fmt.Sprintf("Set n_distinct of %s (%s) to %s", u.Table.Name, column, setting),
		Reason:  reason,
		Cost: "ANALYZE no longer corrects this figure, so review it if the data changes its shape. " +
			"It also applies to other joins and groupings on the column.",
		Changes: []templates.Change{templates.ColumnStatistics{
			Table: u.Table.Name, Column: column, Distinct: setting, Analyze: !u.NewDatabase,
		}},
	}}
}

// target proposes a higher statistics target. One that the schema has already stays.
func (u use) target(column, reason string) []pattern.Finding {
	if declared := u.Table.Column(column); declared == nil || declared.StatisticsTarget != "" {
		return nil
	}
	return []pattern.Finding{{
		Subject: "target " + column,
		Title:   "raise statistics target of " + u.Table.Name.Name + " " + column,
		Message: fmt.Sprintf("Raise the statistics target of %s (%s) to %d", u.Table.Name, column, raisedTarget),
		Reason:  reason,
		Cost:    "ANALYZE samples ten times as many rows of the table, and planning takes a little longer.",
		Changes: []templates.Change{templates.ColumnStatistics{
			Table: u.Table.Name, Column: column, Target: raisedTarget, Analyze: !u.NewDatabase,
		}},
	}}
}
