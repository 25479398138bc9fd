package statistics

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	// maxKeys is the server's limit for one statistics object.
	maxKeys = 8
	// manyRows is where a sort of the table's rows no longer fits in the default work_mem.
	manyRows = 100_000
)

// The conventional names of the columns of a key-value table.
var (
	keyName   = regexp.MustCompile(`(?i)(^|_)(k|key|name|attr|attribute|property|field)(_?id)?$`)
	valueName = regexp.MustCompile(`(?i)(^|_)(v|val|value)(_?(text|string|str))?$|[a-z]value$`)
)

// keyValuePair finds a filter on both columns of a key-value table.
func keyValuePair(u use) []pattern.Finding {
	operands := slices.DeleteFunc(pinned(u.Access), func(o access.Operand) bool { return len(o.Columns) != 1 })
	if !u.hasChoice || len(operands) < 2 {
		return nil
	}
	pair := u.namedPair(operands)
	if pair == nil && len(operands) == 2 && u.isSearchedTwice(operands) {
		pair = operands
	}
	if pair == nil && u.isSearchTable(operands) {
		pair = operands
	}
	if pair == nil {
		return nil
	}
	return u.object(pair, fmt.Sprintf("%s filters by %s, which hold keys and their values. "+
		"A value belongs to one key, but the planner takes them as independent. "+
		"So it expects far too few rows, and chooses its joins and its order for that number.",
		u.queryName(), labels(pair)))
}

// namedPair returns a column that is named as a value, after its key: the column that is named
// as one, or else the column just before it in the table.
func (u use) namedPair(operands []access.Operand) []access.Operand {
	value := slices.IndexFunc(operands, func(o access.Operand) bool {
		return valueName.MatchString(o.Columns[0]) && isText(o)
	})
	if value < 0 {
		return nil
	}
	key := slices.IndexFunc(operands, func(o access.Operand) bool { return keyName.MatchString(o.Columns[0]) })
	if key < 0 {
		key = slices.IndexFunc(operands, func(o access.Operand) bool {
			return u.position(o) == u.position(operands[value])-1 && isText(o)
		})
	}
	if key < 0 || key == value {
		return nil
	}
	return []access.Operand{operands[key], operands[value]}
}

// isSearchedTwice is true when the query joins the table again to test the same two text columns.
func (u use) isSearchedTwice(pair []access.Operand) bool {
	return lists.All(pair, isText) && slices.ContainsFunc(u.query.Accesses, func(other *access.Access) bool {
		sameTests := func(o access.Operand) bool { return contains(pinned(other), o) }
		joined := slices.ContainsFunc(other.Conditions, func(c access.Condition) bool {
			return len(c.Values) > 0 && len(c.Values[0].From) > 0
		})
		return other != u.Access && other.Table == u.Table && other.Action == access.Read &&
			u.Action == access.Read && joined && lists.All(pair, sameTests)
	})
}

// isSearchTable is true for a table that only filters a page, through an index that starts with the tested text
// columns and goes on with the column that it is joined by.
func (u use) isSearchTable(tested []access.Operand) bool {
	isJoinedBy := func(key catalog.IndexKey) bool {
		return slices.ContainsFunc(u.Conditions, func(c access.Condition) bool {
			return c.Operand.Column == key.Column && c.Test == access.Equal && c.Values[0].Kind == access.Joined
		})
	}
	return u.Join == access.Semi && lists.All(tested, isText) && slices.ContainsFunc(u.query.Accesses, isSortedPage) &&
		slices.ContainsFunc(u.Table.Indexes, func(index *catalog.Index) bool {
			isTested := func(o access.Operand) bool { return contains(tested, o) }
			return len(index.Keys) > len(tested) && lists.All(u.operandsOf(index.Keys[:len(tested)]), isTested) &&
				isJoinedBy(index.Keys[len(tested)])
		})
}

func isText(o access.Operand) bool { return o.Type().Family() == catalog.TextFamily }

// twinColumns finds filtered columns whose uneven frequencies are the same. ANALYZE takes all
// columns from one sample, so that happens only when each value of one goes with one value of the other.
func twinColumns(u use) []pattern.Finding {
	if !u.hasChoice {
		return nil
	}
	operands := pinned(u.Access)
	for _, operand := range operands {
		shares := u.captured(operand.Column).Frequencies
		twins := slices.DeleteFunc(slices.Clone(operands), func(other access.Operand) bool {
			return !slices.Equal(shares, u.captured(other.Column).Frequencies)
		})
		if len(twins) > 1 && len(shares) > 2 && shares[0] > 2*shares[len(shares)-1] {
			return u.object(twins, fmt.Sprintf("%s filters by %s. Their values have the same frequencies, so one "+
				"determines the other, but the planner takes them as independent and expects too few rows.",
				u.queryName(), labels(twins)))
		}
	}
	return nil
}

// period matches the canonical SQL that turns a time, written as ?, into its hour or a longer period.
var period = regexp.MustCompile(strings.NewReplacer(
	"TIME", `(\?|timezone\('[^']*', \?\))`, "UNIT", `(hour|day|dow|isodow|week|month|quarter|year)`,
).Replace(`^(TIME::date|date_trunc\('UNIT', TIME\)(::date)?|EXTRACT\(UNIT FROM TIME\)|date_part\('UNIT', TIME\))$`))

func (u use) isPeriod(o access.Operand) bool {
	if len(o.Columns) != 1 || !u.Table.Column(o.Columns[0]).Type.Is("timestamp", "timestamptz") {
		return false
	}
	name := regexp.MustCompile(`(^|[ (])` + regexp.QuoteMeta(quote.Ident(o.Columns[0])) + `(\)|::)`)
	return period.MatchString(name.ReplaceAllString(o.Expression, "$1?$2"))
}

// groupsByPeriod finds a report over much of a table, by day or another period.
func groupsByPeriod(u use) []pattern.Finding {
	i := slices.IndexFunc(u.Group, u.isPeriod)
	narrowed := slices.ContainsFunc(u.Conditions, func(c access.Condition) bool {
		return (c.Test == access.Equal || c.Test == access.In) && c.Predicate == ""
	})
	if i < 0 || narrowed || u.Sizes.Of(u.Table).Rows < manyRows ||
		slices.ContainsFunc(u.Group, func(o access.Operand) bool { return u.Table.IsUnique(o.Column) }) {
		return nil
	}
	return u.object(u.Group, fmt.Sprintf("%s groups by %s. The planner expects a group for each value of %s, "+
		"so it sorts all the rows where it could hash a few groups.",
		u.queryName(), labels(u.Group), u.Group[i].Columns[0]))
}

// partlyIndexedExpression finds a filter on an expression that only a partial index holds.
func partlyIndexedExpression(u use) (findings []pattern.Finding) {
	for _, o := range pinned(u.Access) {
		partial := u.indexOn(o, true)
		if u.hasChoice && partial != nil && !partial.Unique {
			findings = append(findings, u.object([]access.Operand{o}, fmt.Sprintf("%s filters by %s. The planner "+
				"ignores the statistics of a partial index such as %s, and guesses that 1 row in 200 matches.",
				u.queryName(), label(o), partial.Name))...)
		}
	}
	return findings
}

// indexOn returns a partial or a whole index that has an expression as a key, or nil.
func (u use) indexOn(o access.Operand, partial bool) *catalog.Index {
	return lists.First(u.Table.Indexes, func(index *catalog.Index) bool {
		return o.Column == "" && partial == (index.Predicate != nil) && contains(u.operandsOf(index.Keys), o)
	})
}

func (u use) operandsOf(keys []catalog.IndexKey) []access.Operand {
	return lists.Map(keys, func(key catalog.IndexKey) access.Operand { return access.KeyOperand(u.Table, key) })
}

// object proposes a statistics object, unless the server would refuse it or has those statistics already.
func (u use) object(keys []access.Operand, reason string) []pattern.Finding {
	describable := func(o access.Operand) bool {
		return (o.Indexable || u.isPeriod(o)) && o.Collation == "" && isOrdered(o.Type())
	}
	covers := func(existing *catalog.Statistics) bool {
		return lists.All(keys, func(o access.Operand) bool { return contains(u.operandsOf(existing.Keys), o) })
	}
	if len(keys) == 0 || len(keys) > maxKeys || !lists.All(keys, describable) ||
		len(keys) == 1 && (keys[0].Column != "" || u.indexOn(keys[0], false) != nil) ||
		slices.ContainsFunc(u.Table.Statistics, covers) {
		return nil
	}
	// The server keeps the columns in the table's order, and then the expressions.
	keys = slices.SortedStableFunc(slices.Values(keys), func(a, b access.Operand) int {
		if (a.Column == "") != (b.Column == "") {
			return len(b.Column) - len(a.Column)
		}
		return u.position(a) - u.position(b)
	})
	change := templates.CreateStatistics{Table: u.Table.Name, Analyze: !u.NewDatabase}
	var words []string
	for _, o := range keys {
		change.Keys = append(change.Keys, templates.IndexKey{Column: o.Column, Expression: o.Expression})
		words = lists.With(words, o.Columns...)
	}
	change.Name = catalog.Name{Schema: u.Table.Name.Schema, Name: u.Table.Name.Name + "_" + strings.Join(words, "_")}
	list := strings.Join(lists.Map(keys, label), ", ")
	return []pattern.Finding{{
		Subject: "statistics " + list,
		Message: fmt.Sprintf("Gather statistics on %s (%s)", u.Table.Name, list),
		Reason:  reason,
		Cost:    "ANALYZE takes a little longer. Writes cost the same.",
		Changes: []templates.Change{change},
	}}
}

// nameObject gives a finding's statistics object a name that is free.
func (c *collector) nameObject(finding *pattern.Finding) {
	change, ok := finding.Changes[0].(templates.CreateStatistics)
	if !ok {
		return
	}
	change.Name.Name = templates.FreeName(func(text string) bool {
		name := catalog.Name{Schema: change.Name.Schema, Name: text}
		return c.names[name] || c.Catalog.OnPath(nil).Statistics(name) != nil
	}, change.Name.Name, "stat")
	c.names[change.Name] = true
	finding.Title, finding.Changes[0] = "add "+change.Name.Name, change
}

// isOrdered is true for a type that is known to have a B-tree operator class, which statistics need.
func isOrdered(typ *catalog.Type) bool { return typ.Family() != catalog.OtherFamily && !typ.Is("json") }

func (u use) position(o access.Operand) int {
	return slices.Index(u.Table.Columns, u.Table.Column(o.Columns[0]))
}

func labels(operands []access.Operand) string {
	return english.WordSeries(lists.Map(operands, label), "and")
}
