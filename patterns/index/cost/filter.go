package cost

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
	EvenShare  = 0.5
	// coarseShare is the share above which a state is no reason for an index.
	coarseShare = 0.125
	// skew is how much busier than the mean the values that are asked for are.
	skew = 10
	// assumedList is the length of a list that is a parameter.
	assumedList = 10
)

// Filter is a condition with its estimated effect.
type Filter struct {
	*access.Condition
	Profile *profile
	Share   float64
	// probes is how many index descents it takes.
	probes float64
	// Coarse marks a filter that splits the table into a few large parts, and is no key by itself.
	Coarse bool
	// State marks a filter whose constants may go into a partial index's predicate.
	State  bool
	Joined bool
	// waiting marks the filter for the rows that a queue or a purge has yet to deal with.
	waiting bool
	// repeats marks a second equality on one operand, such as one implied through a join.
	repeats bool
	// partOfKey marks one column of a composite key, whose share counts in full beside the others.
	partOfKey bool
}

// FilterOf estimates a condition. A report aggregates, so its filters are expected to keep more.
func (t *Table) FilterOf(c *access.Condition, report bool) Filter {
	f := Filter{Condition: c, Profile: t.Profile(c.Operand), probes: 1, Share: EvenShare, Joined: isJoined(*c)}
	if c.Test == access.Match && !c.Floating && !c.Anchored && t.isSearchedByPrefix(c.Operand) {
		anchored := *c
		anchored.Anchored, f.Condition = true, &anchored
	}
	if labels := pattern.EnumLabels(f.Profile.Type); len(labels) > 0 &&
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
		f.Share = rangeShare
		if before := c.Operator[0] == '<'; report && (before || !f.Profile.isTime()) || f.Profile.IsState() {
			f.Share = broadShare
		} else if !before && !report && f.Profile.isTime() {
			f.Share = recentShare
		}
		if !report && c.Operator == ">" && c.Predicate != "" && c.Values[0].Text == "0" {
			// Testing a count for more than nothing makes a flag of it.
			f.Share, f.Coarse, f.State = EvenShare, true, true
		}
	case access.RowRange:
		leading := *c
		leading.Operand = c.Row[0]
		f.Condition, f.Profile, f.Share = &leading, t.Profile(c.Row[0]), rangeShare
	case access.IsNull, access.NotNull:
		f.Coarse, f.State = true, c.Predicate != ""
		if measured := f.Profile.measured; measured != nil {
			f.Share = max(measured.NullFraction, joinShare)
			if c.Test == access.NotNull {
				f.Share = max(1-measured.NullFraction, joinShare)
			}
			f.Coarse = f.Share > coarseShare
		}
		if column := t.Column(c.Operand.Column); column != nil && column.NotNull {
			f.State, f.Coarse, f.Share = false, true, 1
		}
	case access.NotEqual:
		f.Coarse, f.State = true, c.Predicate != "" && (f.Profile.IsState() || t.namesStates(f))
	case access.Match, access.Search:
		f.Share = searchShare
		if report && f.Operator != "@@" && c.Predicate != "" {
			f.Share = broadShare
		} else if f.Joined {
			f.Share = joinShare
		}
	case access.Or:
		f.State = c.Predicate != "" && t.allStates(c.Arms)
		f.Share = min(t.shareOfAny(c.Arms, report), EvenShare)
		f.Coarse = f.Share > coarseShare
	default:
		f.Coarse = true
	}
	if f.KeepsLiveRows() && f.Share == EvenShare {
		f.Share = liveShare
	}
	return f
}

// isFlag is true for a test of a boolean or for null.
func (f *Filter) isFlag() bool {
	return f.Test == access.IsNull || f.Test == access.NotNull || f.Pins() && f.Profile.Type.Base == "bool"
}

// isUnset is true for a flag that is tested for null or false.
func (f *Filter) isUnset() bool {
	return f.Test == access.IsNull ||
		f.Test == access.Equal && f.Profile.Type.Base == "bool" && f.Predicate != "" && f.Values[0].Text == "false"
}

func (f *Filter) KeepsLiveRows() bool { return f.isUnset() && size.MarksDeleted(f.Operand.Column) }

func (t *Table) estimateEquality(f *Filter, report bool) {
	p := f.Profile
	if f.Test == access.In && !f.Joined {
		f.probes = float64(len(f.Values))
		if f.probes < 2 && f.Predicate == "" {
			f.probes = assumedList
		}
		f.probes = max(f.probes, 1)
	}
	named := f.Predicate != "" && t.namesStates(*f)
	switch {
	case p.serial:
		f.Share = 1 / t.Rows
	case p.IsState() && (p.measured == nil || !p.reference):
		f.Share, f.Coarse, f.State = 1/p.Distinct, true, f.Predicate != ""
		assumed := f.Share
		if f.State && !report && (p.Distinct > 2 || p.measured != nil) {
			assumed = namedShare
		}
		if p.Type.Base != "bool" && !f.Joined {
			f.Share = p.rarest(assumed)
			f.Coarse = f.Share == 1/p.Distinct
		}
	case p.Distinct > 0:
		f.Share = 1 / p.Distinct
		if !f.Joined && t.Rows > 2*p.Distinct {
			f.Share = min(f.Share*skew, max(f.Share, tenantShare))
		}
	case named && report:
		f.Share, f.Coarse, f.State = broadShare/3, true, true
	case named:
		f.Share, f.State = namedShare, true
	case p.Tenant:
		f.Share = tenantShare
	case f.isSecret():
		f.Share = 1 / t.Rows
	case f.Joined || f.Test == access.In && p.isID():
		f.Share = joinShare
	default:
		f.Share = equalShare
	}
	if p.isTime() && p.Distinct == 0 {
		// An id says more than a time does, and so comes first.
		f.Share *= 2
	}
	if f.Coarse || f.State || p.IsState() && !p.reference {
		f.Share = min(f.Share*f.probes, 1-f.Share/2)
		f.Coarse = f.Coarse || f.Share > coarseShare
	} else if !p.Tenant || p.Distinct > 0 { // A list of tenants is a tenant and its few parents.
		f.Share = min(f.Share*f.probes, broadShare)
	}
}

// namesStates is true when a column of unknown spread is compared with words such as 'pending', or with the
// small numbers that stand for them.
func (t *Table) namesStates(f Filter) bool {
	column := f.Operand.Column
	if f.Profile.reference || f.Profile.Distinct > 0 || column == "" || t.IsUnique(column) || t.namesRows(column) {
		return false
	}
	state := StateWord
	if !f.Profile.isText() {
		state = stateNumber
	}
	return (f.Profile.isText() || CategoryName.MatchString(column)) && lists.All(f.Values, func(v access.Value) bool {
		return v.Kind == access.Constant && state.MatchString(v.Text)
	})
}

// namesRows is true for the column that says what each row is called.
func (t *Table) namesRows(column string) bool {
	return rowName.MatchString(column) && !CategoryName.MatchString(strings.TrimSuffix(column, "_name")) ||
		column == t.Name.Name
}

// shareOfAny adds up the arms of an OR, each taken at its most selective condition.
func (t *Table) shareOfAny(arms [][]access.Condition, report bool) float64 {
	total := 0.0
	for _, arm := range arms {
		share := 1.0
		for i := range arm {
			share = min(share, t.FilterOf(&arm[i], report).Share)
		}
		total += share
	}
	return total
}

func (t *Table) allStates(arms [][]access.Condition) bool {
	return !slices.ContainsFunc(slices.Concat(arms...), func(c access.Condition) bool {
		return !t.FilterOf(&c, false).State
	})
}

func (t *Table) inUniqueKey(operand access.Operand) bool {
	return slices.ContainsFunc(t.Usable, func(x *Index) bool {
		return x.Unique && slices.ContainsFunc(x.Keys, func(k Key) bool { return SameOperand(k.Operand, operand) })
	})
}

// isJoined is true for a condition whose value changes with the rows of another relation.
func isJoined(c access.Condition) bool {
	return slices.ContainsFunc(c.Values, func(v access.Value) bool {
		return v.Kind == access.Joined || c.Test == access.In && len(v.From) > 0
	})
}

// due is true for an upper bound on a time.
func (f Filter) due() bool {
	return f.Test == access.Range && f.Operator[0] == '<' && f.Profile.isTime()
}

// Pins is true for a filter that fixes its operand to one value for each index descent.
func (f *Filter) Pins() bool { return f.Test == access.Equal || f.Test == access.In }

// ranges is true for a filter that an ordered key can bound.
func (f *Filter) ranges() bool { return f.Test == access.Range || f.Test == access.RowRange }

// Prefixes is true for a pattern that a B-tree in byte order can bound.
func (f *Filter) Prefixes() bool {
	return f.Test == access.Match && !f.Joined && f.Profile.Type.Base != "citext" &&
		(f.Anchored && (f.Operator == "LIKE" || f.Operator == "~"))
}
