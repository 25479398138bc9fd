package synth

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/stats"
	"schemagen/internal/lists"
	"schemagen/internal/verify/measure"
)

const (
	// unusualShare of rows hold the values that queries poll for, such as a pending status.
	unusualShare = 0.03
	// plantedShare of rows hold what a search looks for.
	plantedShare     = 0.005
	defaultNullShare = 0.05
	// largestTenant is the share of rows that one tenant has.
	largestTenant = 0.3
	year          = 365 * 24 * time.Hour
)

// column is the recipe for one column's values.
type column struct {
	*catalog.Column
	position int
	family   family
	// linked columns copy another table's; serial ones count the rows.
	linked, serial bool
	// looked columns are compared for equality with a parameter or constant; grouped ones are grouped or joined by.
	looked, grouped bool
	// distinct counts the values, which are equally likely if even and else skewed.
	distinct int
	even     bool
	// unique columns have another value in each row. frequencies are the shares of the commonest values, if known.
	unique      bool
	frequencies []float64
	// vocabulary counts the values of an array's elements.
	vocabulary int
	nullShare  float64

	// choices, if set, are the only values allowed.
	choices []string
	// constants are values that the workload names. Of those, rare ones stand only in unusual
	// rows, and usual ones in all other rows. planted ones are what searches look for.
	constants, rare, usual, planted []string

	// low and high bound a number; reach is how far the workload's comparisons need it to go.
	low, high, reach float64
	// width is a text's length, pattern a regular expression for it; words makes it a phrase.
	width, longest int
	pattern        string
	words          bool
	// paths are the keys that the workload reads from a JSON value.
	paths []jsonPath
	// length is that of a bit string; bitmap marks one whose bits stand for ids.
	length int
	bitmap bool
	window
}

// window is the span of a time column.
type window struct {
	from, to time.Time
	// retention is the age at which the workload deletes rows; due marks a deadline that it waits for.
	retention time.Duration
	due       bool
	// unordered is set where statistics say that the time does not grow with the rows.
	unordered bool
	mentioned []time.Time
}

// place is where a row stands among the rows of its table.
type place struct {
	random    *rand.Rand
	row, rows int
	unusual   bool
}

func newColumn(declared *catalog.Column, position int) *column {
	c := &column{
		Column: declared, position: position, family: familyOf(declared.Type), serial: declared.Sequence != nil,
		vocabulary: 1000, nullShare: defaultNullShare, low: 1, high: math.MaxInt32, longest: math.MaxInt32,
	}
	if nameMatches(declared.Name, tenantNames) {
		c.frequencies = []float64{largestTenant}
	}
	modifiers := append(slices.Clone(declared.Type.Modifiers), 0, 0)
	switch base := declared.Type.Base; {
	case base == "int2":
		c.high = math.MaxInt16 / 2
	case base == "numeric" && modifiers[0] > 0:
		c.low, c.high = 0, math.Pow10(min(9, modifiers[0]-modifiers[1]))-1
	case c.family == texts && modifiers[0] > 0:
		c.longest = modifiers[0]
	case base == "char" || declared.Type.SQL == "character":
		c.longest = 1
	case base == "bool":
		c.choices = []string{"true", "false"}
	}
	for defined := declared.Type.Defined; defined != nil; defined = defined.Underlying.Defined {
		c.noteType(defined)
	}
	return c
}

// applyStats replaces each guess about a column that the statistics speak to.
func (t *table) applyStats(c *column, figures stats.Table) {
	known, ok := figures.Columns[c.Name]
	if !ok {
		return
	}
	c.nullShare, c.width, c.unordered = known.NullFraction, min(known.Width, 1000), math.Abs(known.Correlation) < 0.5
	c.frequencies = lists.Map(known.Frequencies, func(share float64) float64 {
		return share / (1 - min(c.nullShare, 0.999))
	})
	if slices.Contains(c.rare, measure.Null) {
		if c.rare = lists.Without(c.rare, measure.Null); t.queue && c.nullShare < 0.5 {
			c.rare, t.unusualShare = append(c.rare, measure.Null), c.nullShare
		}
	} else if others := int(known.Distinct) - len(c.rare); len(c.rare) > 0 && others > 0 &&
		others <= len(known.Frequencies) {
		// The statistics do not say which value is which, so the polled ones are taken to be the least common.
		t.unusualShare = 1 - c.nullShare
		for _, share := range known.Frequencies[:others] {
			t.unusualShare = max(t.unusualShare-share, 1/float64(max(1, t.rows)))
		}
	}
	if known.Distinct == 0 {
		return
	}
	c.unique, c.even = known.Distinct >= 0.99*figures.Rows*(1-c.nullShare), len(c.frequencies) > 0
	c.distinct = int(known.Distinct)
	// As in the planner, a count above a tenth of the rows is taken to grow with the table.
	if rows := float64(t.rows); known.Distinct > figures.Rows/10 || known.Distinct > rows/10 {
		c.distinct = max(int(known.Distinct*rows/max(1, figures.Rows)), min(int(known.Distinct), t.rows/10), 1)
	}
}

// common draws the number of one of the commonest values, as often as those occur.
func (c *column) common(random *rand.Rand) (key int, drawn bool) {
	if len(c.frequencies) == 0 {
		return 0, false
	}
	left := random.Float64()
	key = slices.IndexFunc(c.frequencies, func(share float64) bool { left -= share; return left < 0 })
	return key, key >= 0
}

// settleWindow spans the last year, unless partitions or the workload call for something else.
func (c *column) settleWindow(now time.Time) {
	from, to := now.Add(-year), now
	switch {
	case c.retention > 0:
		// A purge that runs regularly finds only a little to delete.
		from = now.Add(-c.retention * 103 / 100)
	case c.due:
		from, to = now.Add(-year/100), now.Add(year/3)
	}
	for _, mentioned := range c.mentioned {
		if mentioned.Before(from) && mentioned.After(now.Add(-50*year)) {
			from = mentioned.Add(-year / 12)
		}
	}
	if !c.to.IsZero() && (c.to.Before(to) || c.from.After(to)) {
		from, to = c.to.Add(-to.Sub(from)), c.to.Add(-time.Hour)
	}
	if !c.from.IsZero() && c.from.Before(to) &&
		(c.from.After(from) || c.retention == 0 && c.from.After(to.Add(-10*year))) {
		from = c.from
	}
	c.from, c.to = from, to
}

// draw returns a value for one row.
func (c *column) draw(at place) string {
	pick := func(values []string) string { return values[at.random.IntN(len(values))] }
	switch {
	case at.unusual && len(c.rare) > 0:
		return pick(c.rare)
	case !at.unusual && len(c.usual) > 0:
		return pick(c.usual)
	case !c.NotNull && !c.serial && (!at.unusual || c.nullShare < 1) && !slices.Contains(c.rare, measure.Null) &&
		at.random.Float64() < c.nullShare:
		return measure.Null
	case len(c.planted) > 0 && at.random.Float64() < plantedShare:
		return pick(c.planted)
	case c.Type.Array:
		return c.array(at)
	}
	value := ""
	for range 32 {
		if value = c.ordinary(at); !slices.Contains(c.rare, value) && !slices.Contains(c.usual, value) {
			break
		}
	}
	return value
}

func (c *column) ordinary(at place) string {
	switch key, common := c.common(at.random); {
	case c.choices != nil && common && !c.serial:
		return c.choices[key%len(c.choices)]
	case c.choices != nil && c.serial:
		return c.choices[at.row%len(c.choices)]
	case c.choices != nil:
		return c.choices[at.random.IntN(len(c.choices))]
	case c.serial || c.unique:
		return c.named(at.row, at)
	case common:
		return c.named(key, at)
	case c.even && len(c.frequencies) < c.distinct:
		return c.named(len(c.frequencies)+at.random.IntN(c.distinct-len(c.frequencies)), at)
	case c.even || !c.looked && !c.grouped || len(c.constants) > 0:
		return c.named(at.random.IntN(c.distinct), at)
	}
	return c.named(skewed(at.random, c.distinct), at)
}

// named is value, with the workload's constants as the first values.
func (c *column) named(key int, at place) string {
	counted := c.serial && c.family == numbers
	if key < len(c.constants) && !counted {
		return c.constants[key]
	}
	return c.value(key, at)
}

var nextValue = regexp.MustCompile(`^nextval\(('[^']+')(?:::regclass)?\)$`)

// sequence names, as a string constant, the sequence that numbers the column, which need not own it.
func (c *column) sequence() string {
	if c.Sequence != nil {
		return quote.Literal(regclass(c.Sequence.Name))
	}
	if match := nextValue.FindStringSubmatch(c.Default.SQL()); match != nil {
		return match[1]
	}
	return ""
}
