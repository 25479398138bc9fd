package latest

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
)

// Index is an index on the entity and the time, as it is read when each entity's latest row comes first.
type Index struct {
	// Entity lists the entity's columns in the order of the keys.
	Entity []string
	// Descending is set where the entities then come in descending order.
	Descending bool
	// NullTimesLast is set where an entity's rows with a null time come after its others.
	NullTimesLast bool
	// Hashed is set where the index holds the entities in no order, so that only known ones can be looked up.
	Hashed bool
	// Parent is a foreign key to a table that lists every entity, for an index that is hashed.
	Parent *catalog.Constraint
	// WithTies is set where the server has FETCH FIRST ... WITH TIES.
	WithTies bool
}

// nullTimes says where a query ranks an entity's rows with a null time.
type nullTimes uint8

const (
	nullTimesIgnored nullTimes = iota
	nullTimesFirst
	nullTimesLast
	// nullTimesBeside is for a query that needs both them and the rows of the greatest time.
	nullTimesBeside
)

// wanted says which of an entity's candidates a query needs.
type wanted struct {
	// ties is set where it needs all the rows that share the first place, and not just any one.
	ties      bool
	nullTimes nullTimes
}

var everyCandidate = wanted{ties: true, nullTimes: nullTimesBeside}

// scan writes the SQL that finds candidates with a few index probes for each entity.
type scan struct {
	Index
	wanted
	table *catalog.Table
	// from and columns are SQL.
	from, columns, time string
	// fixed holds the conditions on the entity's first columns, and free lists its other columns.
	fixed, free []string
	// nullable lists the free columns in which nulls are looked for.
	nullable []string
}

// OneOfEach returns a recursive WITH query, with the given name, for some columns of one row of each entity.
// It leaves out rows with a null in the entity, whatever the table's constraints say.
func (x Index) OneOfEach(name string, table *catalog.Table, columns []string) string {
	s := scan{Index: x, from: table.Name.SQL(), free: x.Entity, nullable: x.Entity}
	if x.Hashed {
		return fmt.Sprintf("%s AS (SELECT DISTINCT ON (%s) %s FROM %s%s)",
			name, quote.Idents(x.Entity), quote.Idents(columns), s.from, where(s.tests(x.Entity, "IS NOT NULL")))
	}
	return s.skip(name, quote.Idents(columns), "")
}

// candidates returns a query for the wanted rows of every entity.
func (s scan) candidates() string {
	name, entity := "latest", quote.Idents(s.free)
	if s.table.Name.Name == name {
		name = "newest"
	}
	var sql string
	switch {
	case s.Hashed:
		links := lists.Map(s.free, func(column string) string {
			referenced := s.Parent.ReferencedColumns[slices.Index(s.Parent.Columns, column)]
			return quote.Ident(column) + " = " + quote.Qualified(name, referenced)
		})
		return fmt.Sprintf("SELECT found.* FROM %s AS %s, LATERAL (\n  %s) AS found",
			s.Parent.References.Name.SQL(), name, s.ofEntity(links))
	case s.inIndexOrder() && !s.ties:
		sql = fmt.Sprintf("WITH RECURSIVE %s\nSELECT * FROM %s", s.skip(name, s.columns, ", "+s.timeOrder()), name)
	default:
		links := lists.Map(s.free, func(c string) string { return quote.Ident(c) + " = " + quote.Qualified(name, c) })
		sql = fmt.Sprintf("WITH RECURSIVE %s\nSELECT found.* FROM %s, LATERAL (\n  %s) AS found",
			s.skip(name, entity, ""), name, s.ofEntity(links))
	}
	noEntity := strings.Join(s.tests(s.nullable, "IS NULL"), " OR ")
	if len(s.nullable) > 1 {
		noEntity = "(" + noEntity + ")"
	}
	return sql + "\nUNION ALL " + s.selection(s.columns, noEntity)
}

// skip returns a loose index scan: a WITH query that steps from each entity's first index entry to the next entity's.
func (s scan) skip(name, columns, thenBy string) string {
	direction, beyond := "", " > "
	if s.Descending {
		direction, beyond = " DESC", " < "
	}
	order := strings.Join(lists.Map(s.free, func(c string) string { return quote.Ident(c) + direction }), ", ") + thenBy
	previous := lists.Map(s.free, func(column string) string { return quote.Qualified(name, column) })
	onwards := row(lists.Map(s.free, quote.Ident)) + beyond + row(previous)
	return fmt.Sprintf("%[1]s AS (\n  (%[2]s\n    ORDER BY %[4]s LIMIT 1)\n"+
		"  UNION ALL SELECT step.* FROM %[1]s, LATERAL (\n    %[3]s\n    ORDER BY %[4]s LIMIT 1) AS step)",
		name, s.selection(columns, s.tests(s.nullable, "IS NOT NULL")...),
		s.selection(columns, append(s.tests(s.nullable[1:], "IS NOT NULL"), onwards)...), order)
}

// ofEntity returns a query for the wanted rows of the entity that some conditions name.
func (s scan) ofEntity(links []string) string {
	rows, time := s.selection(s.columns, links...), quote.Ident(s.time)
	switch {
	case s.inIndexOrder() && !s.ties:
		return rows + "\n  ORDER BY " + s.timeOrder() + " LIMIT 1"
	case s.inIndexOrder() && s.WithTies:
		return rows + "\n  ORDER BY " + s.timeOrder() + " FETCH FIRST 1 ROW WITH TIES"
	}
	sql := rows + "\n    AND " + time + " = (" + s.selection("max("+time+")", links...) + ")"
	if !s.table.Column(s.time).NotNull {
		sql += "\n  UNION ALL " + rows + " AND " + time + " IS NULL"
	}
	return sql
}

// inIndexOrder reports whether the rows that the index holds first are the wanted ones.
func (s scan) inIndexOrder() bool {
	return s.table.Column(s.time).NotNull || s.nullTimes == nullTimesIgnored ||
		s.nullTimes == nullTimesLast && s.NullTimesLast || s.nullTimes == nullTimesFirst && !s.NullTimesLast
}

func (s scan) timeOrder() string {
	if s.NullTimesLast {
		return quote.Ident(s.time) + " DESC NULLS LAST"
	}
	return quote.Ident(s.time) + " DESC"
}

func (s scan) selection(columns string, conditions ...string) string {
	return "SELECT " + columns + " FROM " + s.from + where(slices.Concat(s.fixed, conditions))
}

func (scan) tests(columns []string, test string) []string {
	return lists.Map(columns, func(column string) string { return quote.Ident(column) + " " + test })
}

func where(conditions []string) string { return " WHERE " + strings.Join(conditions, " AND ") }

func row(values []string) string {
	if len(values) == 1 {
		return values[0]
	}
	return "(" + strings.Join(values, ", ") + ")"
}
