package rewrite

import (
	"regexp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
)

// breadth is a rough measure of how many of a table's rows a query's own filters leave.
type breadth int

const (
	// oneRow is for a unique key, or a list of them.
	oneRow breadth = iota
	// fewRows is for the rows of one user, order or other thing, and for one page.
	fewRows
	// someRows is for those of a tenant, or of a range.
	someRows
	allRows
)

var (
	tenantName = regexp.MustCompile(
		`(?i)^(tenant|org|organi[sz]ation|project|workspace|company|team|site|realm|namespace)_?(id|uuid)?$`)
	stateName = regexp.MustCompile(
		`(?i:(^|_)(status|state|phase|stage|type|kind|role|level|priority|visibility|deleted|removed|archived))$|` +
			`[a-z](Status|State|Type|Kind)$`)
	idName = regexp.MustCompile(`(?i:(^|_)(id|uuid|key))$|[a-z]I[dD]$`)
)

// maxStates is the most values that a column can have and still count as a state.
const maxStates = 20

// isState reports whether a column is likely to have just a few values.
func (r *Rewriter) isState(table *catalog.Table, name string) bool {
	column := table.Column(name)
	if distinct := r.Stats[table.Name].Columns[name].Distinct; distinct > maxStates || column == nil {
		return false
	}
	return column.Type.Is("bool") || column.Type.IsEnum() || stateName.MatchString(name)
}

// isConstant reports whether a value is spelled out in the query.
func isConstant(e *resolve.Expr) bool {
	return !e.HasForm(resolve.Parameter, resolve.Opaque, resolve.Call, resolve.Subquery, resolve.Column)
}

// isID reports whether a column names a thing, in its own table or in another.
func isID(table *catalog.Table, name string) bool {
	return idName.MatchString(name) || table.IsUnique(name) ||
		slices.ContainsFunc(table.Constraints, func(c *catalog.Constraint) bool {
			return c.Kind == catalog.ForeignKey && slices.Contains(c.Columns, name)
		})
}

// breadthOfValue is for the rows that have one value in a column. A constant more often names a kind than a thing.
func (r *Rewriter) breadthOfValue(table *catalog.Table, column string, constant bool) breadth {
	switch {
	case table.IsUnique(column):
		return oneRow
	case r.isState(table, column) || constant && !isID(table, column):
		return allRows
	case tenantName.MatchString(column):
		return someRows
	}
	return fewRows
}

func (r *Rewriter) breadthOfAccess(a *access.Access, followLists bool) breadth {
	least := allRows
	var given []string
	for _, c := range a.Conditions {
		if c.Optional || c.FromPolicy || len(c.Values) == 0 || c.Values[0].Kind == access.Joined {
			continue
		}
		value := c.Values[0]
		switch {
		case c.Test == access.Range && c.Operator[0] == '>' && (value.Kind != access.Constant || c.Predicate == ""):
			least = min(least, someRows)
		case c.Test != access.Equal && c.Test != access.In || len(c.Operand.Columns) == 0:
		case c.Test == access.Equal || len(value.From) == 0:
			given = append(given, c.Operand.Column)
			least = min(least, r.breadthOfValue(a.Table, c.Operand.Columns[0], value.Kind == access.Constant))
		case followLists:
			least = min(least, max(fewRows, r.breadthOfList(value.From)))
		}
	}
	if a.Table.IsUnique(given...) {
		return oneRow
	}
	return least
}

// breadthOfList is for the rows of a subquery after IN.
func (r *Rewriter) breadthOfList(accesses []*access.Access) breadth {
	least := allRows
	for _, a := range accesses {
		if least = min(least, r.breadthOfAccess(a, false)); a.Block.Limit != nil {
			return fewRows
		}
	}
	return least
}

// breadthOf says how far the filters narrow a relation, without its joins to others.
func (s *statement) breadthOf(r *resolve.Relation) breadth {
	switch {
	case r.Table != nil:
		return s.breadthOfTable(r)
	case len(r.Arms) == 0 || isRecursive(r):
		// The rows of VALUES or of unnest come from the caller.
		return fewRows
	}
	widest := oneRow
	for _, arm := range r.Arms {
		widest = max(widest, s.breadthOfLevel(arm))
	}
	return widest
}

func (s *statement) breadthOfTable(r *resolve.Relation) breadth {
	least := allRows
	if a := s.accessOf(r); a != nil {
		least = s.breadthOfAccess(a, true)
	}
	var seen []breadth
	for _, reader := range s.readers {
		for _, a := range filter(reader.Accesses,
			func(a *access.Access) bool { return a.Table == r.Table && a.View != nil }) {
			narrowed := min(least, s.breadthOfAccess(a, true))
			if a.Block.Limit != nil && a.OrderComplete && !a.Block.Aggregates {
				narrowed = min(narrowed, fewRows)
			}
			seen = append(seen, narrowed)
		}
	}
	switch {
	case len(seen) == 0:
		return least
	case s.forNarrowest:
		return slices.Min(seen)
	}
	return slices.Max(seen)
}

func (s *statement) accessOf(r *resolve.Relation) *access.Access {
	if r.Name != nil {
		return s.query.AccessOf(r.Name)
	}
	return lists.First(s.query.Accesses, func(a *access.Access) bool { return a.Table == r.Table && a.View == r.View })
}

// breadthOfLevel is that of its narrowest relation. Joins to that one leave more than one row.
func (s *statement) breadthOfLevel(l *resolve.Level) breadth {
	least := allRows
	if len(l.Relations) == 0 || l.Limit != nil && l.Parent != nil && !l.ReadsAllRows() {
		least = fewRows
	}
	return min(least, s.breadthOfJoin(l))
}

func (s *statement) breadthOfJoin(l *resolve.Level, ignored ...*resolve.Relation) breadth {
	least := allRows
	if len(l.OuterColumns) > 0 {
		least = fewRows
	}
	for _, r := range without(l.Relations, ignored...) {
		// One row of a small table, such as a tenant or a type, stands for many of the others.
		if !fillsWithNulls(l.From, r) && !s.isSmall(r.Table) && !isSingleValue(r) {
			least = min(least, s.breadthOf(r))
		}
	}
	if len(l.Relations) > 1 {
		return max(least, fewRows)
	}
	return least
}

// isSingleValue holds for a subquery such as (SELECT now()), and for a LATERAL one. Neither narrows a join.
func isSingleValue(r *resolve.Relation) bool {
	if len(r.Arms) != 1 {
		return slices.ContainsFunc(r.Arguments, func(e *resolve.Expr) bool { return e.HasForm(resolve.Column) })
	}
	arm := r.Arms[0]
	return len(arm.OuterColumns) > 0 || len(arm.Relations) == 0 && !arm.ReturnsSets
}

func (b *block) breadth() breadth { return b.breadthOfJoin(b.level) }

func (r *Rewriter) isSmall(table *catalog.Table) bool {
	return table != nil && r.Sizes.Of(table).Class == size.Tiny
}

// largest returns the table with the most rows, or nil.
func (s *statement) largest(relations []*resolve.Relation) (largest *catalog.Table) {
	for _, r := range relations {
		for _, table := range r.Tables() {
			if largest == nil || s.Sizes.Of(table.Table).Rows > s.Sizes.Of(largest).Rows {
				largest = table.Table
			}
		}
	}
	return largest
}

// rowsPerValue returns the mean and the greatest number of rows that share their values in some columns.
// Without statistics it returns zeros.
func (r *Rewriter) rowsPerValue(table *catalog.Table, columns []string) (mean, most float64) {
	figures := r.Stats[table.Name]
	if mean, most = figures.Rows, figures.Rows; mean == 0 {
		return 0, 0
	}
	for _, name := range columns {
		column := figures.Columns[name]
		if column.Distinct == 0 {
			return 0, 0
		}
		share := (1 - column.NullFraction) / column.Distinct
		mean, most = mean*share, min(most, figures.Rows*slices.Max(append([]float64{share}, column.Frequencies...)))
	}
	return max(mean, 1), max(most, 1)
}
