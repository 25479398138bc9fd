package size

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

const (
	// slowMS is a measured time that no statement on a small table takes.
	slowMS = 5
	// briefSeconds is an age limit that keeps a table from growing: a day.
	briefSeconds = 24 * 60 * 60
)

// recordName matches the conventional names of tables that gain a row whenever something happens.
var recordName = regexp.MustCompile(`(?i)(^|_)(log|event|history|audit|activity|activities|message|notification|` +
	`request|session|job|run|execution|attempt|delivery|deliveries|transaction|metric|sample)s?$`)

// codesName matches the conventional names of lists of codes.
var codesName = regexp.MustCompile(`(?i)(^|_)((type|kind|region)s?|status(es)?|(countr|currenc)(y|ies))$`)

var createdName = regexp.MustCompile(`(?i)creat|inserted`)

var deletedName = regexp.MustCompile(`(?i)deleted|removed|archived|discarded|revoked|disabled|suspended|banned|hidden`)

// use is what the workload does with a table.
type use struct {
	heat Table
	// grows, paged and listed name the first statement that gives each sign.
	grows, paged, listed string
	slow                 bool
}

// signs holds the evidence for the tables that are not partitions.
type signs struct {
	uses map[*catalog.Table]*use
	// filled holds the tables that a function or a trigger inserts into.
	filled map[*catalog.Table]bool
	// showsInserts is set when the workload has any insert, so that the lack of one means something.
	showsInserts bool
	known        map[*catalog.Table]*Table
}

func readSigns(schema *catalog.Catalog, queries []*access.Query) *signs {
	s := &signs{uses: map[*catalog.Table]*use{}, known: map[*catalog.Table]*Table{}, filled: filledByFunctions(schema)}
	for _, q := range queries {
		for _, a := range q.Accesses {
			s.use(a.Table.Root()).record(q, a)
			s.showsInserts = s.showsInserts || a.Action == access.Insert
		}
	}
	return s
}

// filledByFunctions looks only at the tables that migrations fill, since reading a function's body takes time.
func filledByFunctions(schema *catalog.Catalog) map[*catalog.Table]bool {
	filled := map[*catalog.Table]bool{}
	functions := catalog.All[*catalog.Function](schema)
	for _, table := range schema.Tables() {
		filled[table] = table.Seeded && slices.ContainsFunc(functions, func(f *catalog.Function) bool {
			return f.Mentions("insert", "into") && f.MentionsTable(table)
		})
	}
	return filled
}

func (s *signs) use(table *catalog.Table) *use {
	if s.uses[table] == nil {
		s.uses[table] = &use{}
	}
	return s.uses[table]
}

func (u *use) record(q *access.Query, a *access.Access) {
	switch a.Action {
	case access.Read:
		u.heat.Reads += q.Calls
	case access.Insert:
		u.heat.Inserts += q.Calls
	case access.Update:
		u.heat.Updates += q.Calls
	case access.Delete:
		u.heat.Deletes += q.Calls
	}
	u.slow = u.slow || q.MeanMS() >= slowMS && a.Action != access.Insert
	name := cmp.Or(q.Name, "the statement at "+q.Position.String())
	note := func(sign *string, format string) {
		*sign = cmp.Or(*sign, fmt.Sprintf(format, name, a.Table.Root().Name))
	}
	switch {
	case a.Copies:
		note(&u.grows, "%s loads %s in bulk")
	case a.Action == access.Insert || findsOneRow(a):
	case purges(q, a):
		note(&u.grows, "%s purges %s by age")
	case listsWhole(q, a):
		note(&u.listed, "%s returns all of %s at once")
	case a.Block.Limit == nil || len(a.Order) == 0:
	case a.Locks && slices.ContainsFunc(a.Order, func(k access.SortKey) bool { return isTime(a.Table, k.Operand) }):
		note(&u.grows, "%s takes work from %s as from a queue")
	// Things that people name, they also make by hand, and any list of them has pages.
	case isTime(a.Table, a.Order[0].Operand) && a.Table.Column("name") == nil:
		note(&u.paged, "%s pages through %s by time")
	}
}

func isTime(table *catalog.Table, operand access.Operand) bool {
	column := table.Column(operand.Column)
	return column.IsTime() || column.IsEpoch()
}

func findsOneRow(a *access.Access) bool {
	return slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
		return c.Test == access.Equal && !c.Optional && len(c.Values[0].From) == 0 && a.Table.IsUnique(c.Operand.Column)
	})
}

// purges is true for a statement that deletes old rows, unless it keeps them for so short a time that few remain.
func purges(q *access.Query, a *access.Access) bool {
	isOld := func(c access.Condition) bool {
		return c.Test == access.Range && c.Operator[0] == '<' && isTime(a.Table, c.Operand) && !IsBrief(c)
	}
	deletes := func(other *access.Access) bool { return other.Action == access.Delete && other.Table == a.Table }
	return slices.ContainsFunc(a.Conditions, isOld) && slices.ContainsFunc(q.Accesses, deletes)
}

// IsBrief is true for a bound on a row's age of a day or less. A time of expiry does not tell the age.
func IsBrief(bound access.Condition) bool {
	age := bound.Values[0].AgeSeconds
	return age > 0 && age <= briefSeconds && MarksCreation(bound.Operand.Column)
}

// listsWhole is true for a query that hands every row of a table, or every live one, to the application.
func listsWhole(q *access.Query, a *access.Access) bool {
	isFlag := func(c access.Condition) bool {
		return c.Predicate != "" && c.Test != access.NotNull && MarksDeleted(c.Operand.Column)
	}
	// The other tables may only add columns to its rows.
	adds := func(other *access.Access) bool {
		return other == a || other.Action == access.Read && (other.Join == access.Outer || other.Join == access.Lateral)
	}
	perRow := a.Table.IsUnique(lists.Map(a.Group, func(key access.Operand) string { return key.Column })...)
	for block := a.Block; block != nil; block = block.Parent {
		if block.Limit != nil || block.Aggregates && (block != a.Block || !perRow) {
			return false
		}
	}
	return a.Action == access.Read && a.Join == access.Inner && len(a.Obstacles) == 0 && q.ReturnsRows() &&
		(a.Block.Parent == nil && !a.Block.Aggregates || a.View != nil) && !strings.Contains(q.SQL, "$1") &&
		lists.All(a.Conditions, isFlag) && lists.All(q.Accesses, adds)
}

// MarksCreation is true for the conventional names of the time at which a row was made.
func MarksCreation(column string) bool { return createdName.MatchString(column) }

// MarksDeleted is true for the conventional names of a flag that takes a row out of use. Most rows never get it.
func MarksDeleted(column string) bool { return deletedName.MatchString(column) }

// of weighs a table's signs. What cannot be otherwise comes first, then growth, and then the signs of a small table.
func (s *signs) of(table *catalog.Table) Table {
	if known := s.known[table]; known != nil {
		return *known
	}
	u := s.use(table)
	t := u.heat
	t.Rows, s.known[table] = AssumedRows, &t // A cycle of foreign keys finds it Ordinary.
	set := func(class Class, rows float64, sign string) { t.Class, t.Rows, t.Sign = class, rows, sign }
	name := table.Name.String()
	seeded := table.Seeded && u.heat.Inserts == 0 && !s.filled[table] && !u.slow
	switch most := mostRows(table); {
	case most < TinyRows:
		set(Tiny, most, name+" can hold at most "+english.Plural(int(most), "row", ""))
	case u.grows != "":
		set(Large, AssumedRows, u.grows)
	case table.PartitionKey != nil:
		set(Large, AssumedRows, name+" is partitioned")
	case seeded && hasNaturalKey(table):
		set(Tiny, seededRows, "only migrations fill "+name)
	case seeded && s.showsInserts:
		set(Small, smallRows, "only migrations fill "+name)
	case u.listed != "" && !u.slow && u.paged == "" && !holdsRecords(table):
		set(Small, smallRows, u.listed)
	case u.listed != "" && !u.slow: // The signs disagree.
	case u.paged != "":
		set(Large, AssumedRows, u.paged)
	case holdsRecords(table):
		set(Large, AssumedRows, "the name of "+name+" suggests a row for each thing that happens")
	case s.largeParent(table) != nil:
		set(Large, AssumedRows, fmt.Sprintf("%s has rows for each row of %s", name, s.largeParent(table).Name))
	case codesName.MatchString(table.Name.Name) && !u.slow && !hasTime(table) && !hasParent(table):
		set(Small, smallRows, "the name of "+name+" suggests a short list of codes")
	}
	return t
}

// largeParent returns a growing table that each of this one's rows belongs to, or nil.
func (s *signs) largeParent(table *catalog.Table) *catalog.Table {
	for _, c := range table.Constraints {
		if c.References != nil && c.References != table && s.of(c.References.Root()).Class == Large &&
			lists.All(c.Columns, func(name string) bool { return table.Column(name).NotNull }) {
			return c.References
		}
	}
	return nil
}

func holdsRecords(table *catalog.Table) bool {
	return recordName.MatchString(table.Name.Name) && !HoldsSettings(table)
}

// HoldsSettings is true for a table of things that people set up, each under a name that is unique in its parent.
func HoldsSettings(table *catalog.Table) bool {
	return slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return index.Unique && len(index.Keys) > 1 && slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return slices.Contains(access.KeyOperand(table, key).Columns, "name")
		})
	})
}

func hasTime(table *catalog.Table) bool {
	return slices.ContainsFunc(table.Columns, (*catalog.Column).IsTime)
}

func hasParent(table *catalog.Table) bool {
	return slices.ContainsFunc(table.Constraints, func(c *catalog.Constraint) bool { return c.References != nil })
}

// hasNaturalKey is true for a table whose rows are named by text, and that does not record when they were made.
// Seed rows in another table may be just its first ones, such as an administrator's account.
func hasNaturalKey(table *catalog.Table) bool {
	key := table.PrimaryKey()
	return key != nil && !hasTime(table) &&
		lists.All(key.Columns, func(name string) bool {
			column := table.Column(name)
			return column.Default == nil && slices.Contains([]string{"text", "varchar", "bpchar"}, column.Type.Base)
		})
}

// mostRows is the most rows that the table's unique keys allow.
func mostRows(table *catalog.Table) float64 {
	most := math.Inf(1)
	for _, index := range table.Indexes {
		if !index.Unique || index.Predicate != nil || len(table.Heirs) > 0 {
			continue
		}
		rows := 1.0
		for _, key := range index.Keys {
			rows *= mostValues(table, key)
		}
		most = min(most, rows)
	}
	return most
}

func mostValues(table *catalog.Table, key catalog.IndexKey) float64 {
	column := table.Column(key.Column)
	switch {
	case column == nil && len(access.KeyOperand(table, key).Columns) == 0:
		return 1 // A constant, as in a unique index on (true).
	case column == nil || !column.NotNull || column.Type.Array:
		return math.Inf(1)
	case column.Type.Base == "bool":
		return 2
	case column.Type.Defined != nil && len(column.Type.Defined.Labels) > 0:
		return float64(len(column.Type.Defined.Labels))
	}
	for _, constraint := range table.Constraints {
		if constraint.Kind != catalog.Check || !slices.Equal(constraint.Columns, []string{column.Name}) {
			continue
		}
		for _, c := range access.Conditions(table, constraint.Check) {
			if c.Operand.Column != "" && c.Predicate != "" && (c.Test == access.Equal || c.Test == access.In) {
				return float64(len(c.Values))
			}
		}
	}
	return math.Inf(1)
}
