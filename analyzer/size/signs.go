package size

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// slowMS is a measured time that no statement on a small table takes.
const slowMS = 5

// recordName matches the conventional names of tables that gain a row whenever something happens.
var recordName = regexp.MustCompile(`(?i)(^|_)(log|event|history|audit|activity|activities|message|notification|` +
	`request|session|job|run|execution|attempt|delivery|deliveries|transaction|metric|sample)s?$`)

// use is what the workload does with a table.
type use struct {
	heat Table
	// grows and listed name the first statement that gives each sign.
	grows, listed string
	slow          bool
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
	if how := growth(q, a); how != "" && u.grows == "" {
		u.grows = name + " " + fmt.Sprintf(how, a.Table.Root().Name)
	}
	if listsWhole(q, a) && u.listed == "" {
		u.listed = fmt.Sprintf("%s returns all of %s at once", name, a.Table.Root().Name)
	}
}

// growth says how an access treats its table as one that keeps growing, or returns "".
func growth(q *access.Query, a *access.Access) string {
	isTime := func(operand access.Operand) bool {
		column := a.Table.Column(operand.Column)
		return column.IsTime() || column.IsEpoch()
	}
	if slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
		return c.Test == access.Equal && !c.Optional && len(c.Values[0].From) == 0 && a.Table.IsUnique(c.Operand.Column)
	}) {
		return ""
	}
	before := slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
		return c.Test == access.Range && c.Operator[0] == '<' && isTime(c.Operand)
	})
	deletes := slices.ContainsFunc(q.Accesses, func(other *access.Access) bool {
		return other.Action == access.Delete && other.Table == a.Table
	})
	switch {
	case a.Copies:
		return "loads %s in bulk"
	case a.Action == access.Insert:
		return ""
	case before && deletes:
		return "purges %s by age"
	case a.Block.Limit != nil && a.Locks && len(a.Order) > 0:
		return "takes work from %s as from a queue"
	case a.Block.Limit != nil && len(a.Order) > 0 && isTime(a.Order[0].Operand):
		return "pages through %s by time"
	}
	return ""
}

// listsWhole is true for a query that hands every row of a table, or every live one, to the application.
func listsWhole(q *access.Query, a *access.Access) bool {
	block := a.Block
	isFlag := func(c access.Condition) bool {
		return c.Test == access.IsNull && softDelete.MatchString(c.Operand.Column) ||
			c.Test == access.Equal && c.Predicate != "" && softDelete.MatchString(c.Operand.Column)
	}
	// The other tables may only add columns to its rows.
	adds := func(other *access.Access) bool {
		return other == a || other.Action == access.Read && (other.Join == access.Outer || other.Join == access.Lateral)
	}
	return a.Action == access.Read && a.Join == access.Inner && block.Parent == nil && block.Limit == nil &&
		!block.Aggregates && len(a.Obstacles) == 0 && q.ReturnsRows() && lists.All(a.Conditions, isFlag) &&
		lists.All(q.Accesses, adds)
}

// softDelete matches the conventional names of a column that hides a row in place of deleting it.
var softDelete = regexp.MustCompile(`(?i)deleted|removed|archived|discarded`)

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
	case recordName.MatchString(table.Name.Name):
		set(Large, AssumedRows, "the name of "+name+" suggests a row for each thing that happens")
	case s.largeParent(table) != nil:
		set(Large, AssumedRows, fmt.Sprintf("%s has rows for each row of %s", name, s.largeParent(table).Name))
	case u.listed != "" && !u.slow:
		set(Small, smallRows, u.listed)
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

// hasNaturalKey is true for a table whose rows are named by text, and that does not record when they were made.
// Seed rows in another table may be just its first ones, such as an administrator's account.
func hasNaturalKey(table *catalog.Table) bool {
	key := table.PrimaryKey()
	return key != nil && !slices.ContainsFunc(table.Columns, (*catalog.Column).IsTime) &&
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
