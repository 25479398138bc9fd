package rewrite

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// trusts reports whether a rewrite may rely on a table's constraints.
func (s *statement) trusts(table *catalog.Table) bool {
	return !s.IgnoresConstraints && table != nil && len(table.Doubts) == 0 && len(table.Heirs) == 0 &&
		!table.HasForeignPart()
}

// notNull reports whether an expression is sure to have a value, in the rows that its level's FROM gives.
func (s *statement) notNull(e *resolve.Expr) bool {
	switch e = e.Bare(); {
	case e.IsLiteral():
		return true
	case e.Is(resolve.Choice, "COALESCE"):
		return slices.ContainsFunc(e.Args, s.notNull)
	case e.Form != resolve.Column || e.Relation.Level == nil || e.Relation.Level.GroupingSets:
		return false
	}
	return !fillsWithNulls(e.Relation.Level.From, e.Relation) && s.storedNotNull(e)
}

// storedNotNull is notNull for a column, before any outer join.
func (s *statement) storedNotNull(column *resolve.Expr) bool {
	r := column.Relation
	if declared := column.Declaration(); declared != nil {
		return declared.NotNull && s.trusts(r.Table)
	}
	// A recursive CTE is its own arm.
	return len(r.Arms) > 0 && !isRecursive(r) && lists.All(r.Arms, func(arm *resolve.Level) bool {
		return column.Index < len(arm.Outputs) && s.outputNotNull(arm, column.Index)
	})
}

func isRecursive(r *resolve.Relation) bool { return r.CTE != nil && r.Query.GetLarg() != nil }

// outputNotNull also goes by the level's WHERE.
func (s *statement) outputNotNull(l *resolve.Level, i int) bool {
	e := l.Outputs[i].Expr
	if e.Is(resolve.Aggregate, "min", "max") && len(e.Args) == 1 && len(l.Group) > 0 {
		e = e.Args[0]
	}
	e = e.Bare()
	return !l.GroupingSets && (s.notNull(e) || l.From.On != nil && rejectsNull(l.From.On, e))
}

// rejectsNull reports whether a filter fails when a value is null.
func rejectsNull(test, value *resolve.Expr) bool {
	is := func(e *resolve.Expr) bool { return resolve.Same(e.Bare(), value) }
	return value.Type.Family() != catalog.OtherFamily &&
		slices.ContainsFunc(terms(test, resolve.And), func(term *resolve.Expr) bool {
			return (term.Is(resolve.Test, "IS NOT NULL") || term.Is(resolve.Any, "=")) && is(term.Args[0]) ||
				term.Is(resolve.Operator, "=", "<>", "<", "<=", ">", ">=") && slices.ContainsFunc(term.Args, is)
		})
}

// fillsWithNulls reports whether an outer join can put nulls in the place of a relation's row.
func fillsWithNulls(j *resolve.Join, r *resolve.Relation) bool {
	for i, side := range j.Sides {
		outer := j.Kind == resolve.FullJoin || j.Kind == resolve.LeftJoin && i == 1
		if outer && joins(side, r) || fillsWithNulls(side, r) {
			return true
		}
	}
	return false
}

func joins(j *resolve.Join, r *resolve.Relation) bool {
	return j.Relation == r || slices.ContainsFunc(j.Sides, func(side *resolve.Join) bool { return joins(side, r) })
}

// sameEquality reports whether = between two values is the equality that each has with others of its own type.
// Values that DISTINCT, GROUP BY or a unique key take for different then never equal the same value.
func sameEquality(a, b *resolve.Expr) bool {
	if a.Type.IsInteger() && b.Type.IsInteger() {
		return true
	}
	if a.Type.Is("text", "varchar") && b.Type.Is("text", "varchar") {
		return comparesBytes(a) && comparesBytes(b)
	}
	return a.Type.SameBase(b.Type) && a.Type.Family() != catalog.OtherFamily &&
		(a.Type.Family() != catalog.TextFamily || collation(a) == collation(b))
}

func comparesBytes(text *resolve.Expr) bool {
	return !text.Has(func(e *resolve.Expr) bool {
		if e.Form != resolve.Column {
			return e.Form == resolve.Collate
		}
		if declared := e.Declaration(); declared != nil {
			return declared.Type.Is("text", "varchar") && !declared.EqualMeansIdentical()
		}
		return !isRecursive(e.Relation) && slices.ContainsFunc(e.Relation.Arms, func(arm *resolve.Level) bool {
			return e.Index < len(arm.Outputs) && !comparesBytes(arm.Outputs[e.Index].Expr)
		})
	})
}

// collation returns the one that a column of a table declares.
func collation(e *resolve.Expr) string {
	if declared := e.Origin().Declaration(); declared != nil {
		return declared.Collation
	}
	return ""
}

// key returns columns that tell the rows of a table apart and are never null, or nil.
func (b *block) key(it *item) []*resolve.Expr {
	// A role with rights on some columns may not be allowed to read the key.
	if !it.isTable() || !b.trusts(it.Table) ||
		slices.ContainsFunc(it.Table.Grants, func(g catalog.Grant) bool {
			return g.Privilege == "select" && g.Columns != nil
		}) {
		return nil
	}
	indexes := it.Table.Indexes
	if primary := it.Table.PrimaryKey(); primary != nil && primary.Index != nil {
		indexes = append([]*catalog.Index{primary.Index}, indexes...)
	}
	if index := lists.First(indexes, (*catalog.Index).IdentifiesRows); index != nil {
		return lists.Map(index.UniqueColumns(), it.column)
	}
	return nil
}

func (it *item) column(name string) *resolve.Expr {
	return it.Column(slices.Index(it.Table.Columns, it.Table.Column(name)))
}

// matchesOneRow reports whether at most one row of an item goes with each row of the known ones.
func (b *block) matchesOneRow(it *item, known []*item) bool {
	var given []*resolve.Expr
	for _, l := range b.links(it) {
		isInput := len(l.value.Relations()) == 0 && !l.value.HasForm(resolve.Collate) &&
			!l.column.Type.ConvertedBy(l.value.Type)
		if subset(b.itemsIn(l.value), known) && (isInput || sameEquality(l.column, l.value)) {
			given = append(given, l.column)
		}
	}
	if it.Table != nil {
		return b.trusts(it.Table) && it.Table.IsUnique(names(given)...)
	}
	if len(it.Arms) != 1 || it.Open || it.readsSiblings(without(b.items, known...)...) {
		return false
	}
	arm := it.Arms[0]
	outputs := lists.Map(given, func(column *resolve.Expr) *resolve.Expr { return it.Output(column.Index).Expr })
	isGiven := func(key *resolve.Expr) bool { return resolve.ContainsSame(outputs, key) }
	switch {
	case arm.Limit != nil && arm.Limit.Is(resolve.Number, "1"):
		return arm.Select.LimitOption != withTies
	case len(arm.Distinct) > 0:
		return lists.All(arm.Distinct, isGiven) && !arm.ReturnsSets
	}
	return arm.Groups() && lists.All(arm.Group, isGiven) && !arm.GroupingSets && !arm.ReturnsSets
}

// determined returns an item, and all those of which at most one row goes with each of its rows.
func (b *block) determined(start *item) []*item { return b.determinedAmong(start, b.items) }

func (b *block) determinedAmong(start *item, items []*item) []*item {
	known := []*item{start}
	for {
		next := lists.First(without(items, known...), func(it *item) bool { return b.matchesOneRow(it, known) })
		if next == nil {
			return known
		}
		known = append(known, next)
	}
}

// alwaysMatches reports whether a foreign key guarantees a row of the item, which must pass just these conditions.
func (b *block) alwaysMatches(it *item, conditions []*condition) bool {
	if len(conditions) == 0 || !it.isTable() || !b.trusts(it.Table) || it.Table.RowSecurity || !it.Name.Inh {
		return false
	}
	referring := map[string]string{}
	var from *resolve.Relation
	for _, c := range conditions {
		column, operator, value := compared(c.Expr, it)
		if operator != "=" || !b.notNull(value) || b.itemOf(value.Relation) == nil {
			return false
		}
		table, name := value.BaseColumn()
		if table == nil || from != nil && from != table {
			return false
		}
		from, referring[column.Name] = table, name
	}
	return slices.ContainsFunc(from.Table.Constraints, func(key *catalog.Constraint) bool {
		return key.References == it.Table && !key.NotValid && !key.NotEnforced && !key.Deferrable &&
			len(key.Columns) == len(conditions) &&
			slices.Equal(key.Columns, lists.Map(key.ReferencedColumns, func(c string) string { return referring[c] }))
	})
}

func names(columns []*resolve.Expr) []string {
	return lists.Map(columns, func(column *resolve.Expr) string { return column.Name })
}

func subset[T comparable](part, whole []T) bool {
	return lists.All(part, func(member T) bool { return slices.Contains(whole, member) })
}

func without[T comparable](all []T, unwanted ...T) []T {
	return filter(all, func(member T) bool { return !slices.Contains(unwanted, member) })
}
