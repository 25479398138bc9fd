package index

import (
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
)

// The share of a table's rows that a condition keeps, where statistics do not say.
const (
	// equalShare is for a busy value, since those are asked for most and take longest.
	equalShare  = 1e-3
	tenantShare = 1e-2
	// joinShare is for a typical value: a join key, or one id of a batch.
	joinShare  = 1e-5
	rangeShare = 0.03
	// recentShare is for the rows after some time.
	recentShare = 0.01
	searchShare = 1e-4
	// liveShare is for the rows that are not marked as deleted, and backlogShare for one lane of a queue.
	liveShare, backlogShare = 0.9, 0.1
	// namedShare is for a state that a query names in order to fetch its rows: usually a rare one.
	namedShare    = 0.03
	categoryShare = 0.03
	// codeShare is for one entry of a short list of codes.
	codeShare = 0.2
	// broadShare is for a filter under a report, and for any that no index can judge.
	broadShare = 0.3
	evenShare  = 0.5
	// coarseShare is the share above which a state is no reason for an index.
	coarseShare = 0.125
	// skew is how much busier than the mean the values that are asked for are.
	skew = 10
	// assumedList is the length of a list that is a parameter.
	assumedList = 10
)

// filter is a condition with its estimated effect.
type filter struct {
	*access.Condition
	profile *profile
	share   float64
	// probes is how many index descents it takes.
	probes float64
	// coarse marks a filter that splits the table into a few large parts, and is no key by itself.
	coarse bool
	// state marks a filter whose constants may go into a partial index's predicate.
	state  bool
	joined bool
	// waiting marks the filter for the rows that a queue or a purge has yet to deal with.
	waiting bool
	// repeats marks a second equality on one operand, such as one implied through a join.
	repeats bool
	// partOfKey marks one column of a composite key, whose share counts in full beside the others.
	partOfKey bool
}

// filterOf estimates a condition. A report aggregates, so its filters are expected to keep more.
func (t *table) filterOf(c *access.Condition, report bool) filter {
	f := filter{Condition: c, profile: t.profile(c.Operand), probes: 1, share: evenShare, joined: isJoined(*c)}
	if c.Test == access.Match && !c.Floating && !c.Anchored && t.isSearchedByPrefix(c.Operand) {
		anchored := *c
		anchored.Anchored, f.Condition = true, &anchored
	}
	if labels := pattern.EnumLabels(f.profile.typ); len(labels) > 0 &&
		slices.ContainsFunc(c.Values, func(v access.Value) bool {
			return v.Kind == access.Constant && !slices.Contains(labels, v.Text)
		}) {
		// The server would refuse a predicate with a label that the type lacks.
		c.Predicate, f.Predicate = "", ""
	}
	switch c.Test {
	case access.Equal, access.In:
		t.estimateEquality(&f, report)
	case access.Range:
		f.share = rangeShare
		if before := c.Operator[0] == '<'; report && (before || !f.profile.isTime()) || f.profile.isState() {
			f.share = broadShare
		} else if !before && !report && f.profile.isTime() {
			f.share = recentShare
		}
		if !report && c.Operator == ">" && c.Predicate != "" && c.Values[0].Text == "0" {
			// Testing a count for more than nothing makes a flag of it.
			f.share, f.coarse, f.state = evenShare, true, true
		}
	case access.RowRange:
		leading := *c
		leading.Operand = c.Row[0]
		f.Condition, f.profile, f.share = &leading, t.profile(c.Row[0]), rangeShare
	case access.IsNull, access.NotNull:
		f.coarse, f.state = true, c.Predicate != ""
		if measured := f.profile.measured; measured != nil {
			f.share = max(measured.NullFraction, joinShare)
			if c.Test == access.NotNull {
				f.share = max(1-measured.NullFraction, joinShare)
			}
			f.coarse = f.share > coarseShare
		}
		if column := t.Column(c.Operand.Column); column != nil && column.NotNull {
			f.state, f.coarse, f.share = false, true, 1
		}
	case access.NotEqual:
		f.coarse, f.state = true, c.Predicate != "" && (f.profile.isState() || t.namesStates(f))
	case access.Match, access.Search:
		f.share = searchShare
		if report && f.Operator != "@@" && c.Predicate != "" {
			f.share = broadShare
		}
	case access.Or:
		f.state = c.Predicate != "" && t.allStates(c.Arms)
		f.share = min(t.shareOfAny(c.Arms, report), evenShare)
		f.coarse = f.share > coarseShare
	default:
		f.coarse = true
	}
	if f.keepsLiveRows() && f.share == evenShare {
		f.share = liveShare
	}
	return f
}

// isFlag is true for a test of a boolean or for null.
func (f *filter) isFlag() bool {
	return f.Test == access.IsNull || f.Test == access.NotNull || f.pins() && f.profile.typ.Base == "bool"
}

// isUnset is true for a flag that is tested for null or false.
func (f *filter) isUnset() bool {
	return f.Test == access.IsNull ||
		f.Test == access.Equal && f.profile.typ.Base == "bool" && f.Predicate != "" && f.Values[0].Text == "false"
}

func (f *filter) keepsLiveRows() bool { return f.isUnset() && size.MarksDeleted(f.Operand.Column) }

func (t *table) estimateEquality(f *filter, report bool) {
	p := f.profile
	if f.Test == access.In && !f.joined {
		f.probes = float64(len(f.Values))
		if f.probes < 2 && f.Predicate == "" {
			f.probes = assumedList
		}
		f.probes = max(f.probes, 1)
	}
	named := f.Predicate != "" && t.namesStates(*f)
	switch {
	case p.serial:
		f.share = 1 / t.rows
	case p.isState() && (p.measured == nil || !p.reference):
		f.share, f.coarse, f.state = 1/p.distinct, true, f.Predicate != ""
		assumed := f.share
		if f.state && !report && (p.distinct > 2 || p.measured != nil) {
			assumed = namedShare
		}
		if p.typ.Base != "bool" && !f.joined {
			f.share = p.rarest(assumed)
			f.coarse = f.share == 1/p.distinct
		}
	case p.distinct > 0:
		f.share = 1 / p.distinct
		if !f.joined && t.rows > 2*p.distinct {
			f.share = min(f.share*skew, max(f.share, tenantShare))
		}
	case named && report:
		f.share, f.coarse, f.state = broadShare/3, true, true
	case named:
		f.share, f.state = namedShare, true
	case p.tenant:
		f.share = tenantShare
	case f.isSecret():
		f.share = 1 / t.rows
	case f.joined || f.Test == access.In && p.isID():
		f.share = joinShare
	default:
		f.share = equalShare
	}
	if p.isTime() && p.distinct == 0 {
		// An id says more than a time does, and so comes first.
		f.share *= 2
	}
	if f.coarse || f.state || p.isState() && !p.reference {
		f.share = min(f.share*f.probes, 1-f.share/2)
		f.coarse = f.coarse || f.share > coarseShare
	} else if !p.tenant || p.distinct > 0 { // A list of tenants is a tenant and its few parents.
		f.share = min(f.share*f.probes, broadShare)
	}
}

// namesStates is true when a column of unknown spread is compared with words such as 'pending', or with the
// small numbers that stand for them.
func (t *table) namesStates(f filter) bool {
	column := f.Operand.Column
	if f.profile.reference || f.profile.distinct > 0 || column == "" || t.IsUnique(column) || t.namesRows(column) {
		return false
	}
	state := stateWord
	if !f.profile.isText() {
		state = stateNumber
	}
	return (f.profile.isText() || categoryName.MatchString(column)) && lists.All(f.Values, func(v access.Value) bool {
		return v.Kind == access.Constant && state.MatchString(v.Text)
	})
}

// namesRows is true for the column that says what each row is called.
func (t *table) namesRows(column string) bool {
	return rowName.MatchString(column) && !categoryName.MatchString(strings.TrimSuffix(column, "_name")) ||
		column == t.Name.Name
}

// shareOfAny adds up the arms of an OR, each taken at its most selective condition.
func (t *table) shareOfAny(arms [][]access.Condition, report bool) float64 {
	total := 0.0
	for _, arm := range arms {
		share := 1.0
		for i := range arm {
			share = min(share, t.filterOf(&arm[i], report).share)
		}
		total += share
	}
	return total
}

func (t *table) allStates(arms [][]access.Condition) bool {
	return !slices.ContainsFunc(slices.Concat(arms...), func(c access.Condition) bool {
		return !t.filterOf(&c, false).state
	})
}

func (t *table) inUniqueKey(operand access.Operand) bool {
	return slices.ContainsFunc(t.indexes, func(x *shape) bool {
		return x.unique && slices.ContainsFunc(x.keys, func(k key) bool { return sameOperand(k.Operand, operand) })
	})
}

// isJoined is true for a condition whose value changes with the rows of another relation.
func isJoined(c access.Condition) bool {
	return slices.ContainsFunc(c.Values, func(v access.Value) bool {
		return v.Kind == access.Joined || c.Test == access.In && len(v.From) > 0
	})
}

// due is true for an upper bound on a time.
func (f filter) due() bool {
	return f.Test == access.Range && f.Operator[0] == '<' && f.profile.isTime()
}

// pins is true for a filter that fixes its operand to one value for each index descent.
func (f *filter) pins() bool { return f.Test == access.Equal || f.Test == access.In }

// ranges is true for a filter that an ordered key can bound.
func (f *filter) ranges() bool { return f.Test == access.Range || f.Test == access.RowRange }

// prefixes is true for a pattern that a B-tree in byte order can bound.
func (f *filter) prefixes() bool {
	return f.Test == access.Match && !f.joined && f.profile.typ.Base != "citext" &&
		(f.Anchored && (f.Operator == "LIKE" || f.Operator == "~"))
}
