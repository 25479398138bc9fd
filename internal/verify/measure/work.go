package measure

import "schemagen/analyzer/catalog"

// The unit of work is a page.
const (
	// RowsPerPage is how many handled rows count as one.
	RowsPerPage       = 10
	pagesPerRoundTrip = 100
	// fixedWork stands for what any statement costs, so that a page or two saved is no gain.
	fixedWork = 2
	// Work must change by this factor to count. The factor for writes is larger, since indexes and triggers
	// are expected to slow them.
	realFactor, realFactorForWrites = 1.5, 3
	// A smaller factor counts as a gain if it saves about a millisecond, as when one part of a large query speeds up.
	partFactor, largeSaving = 1.1, 1000
	// A loss counts when it is as large as that saving, or a tenth as large and by this factor.
	cliffFactor, smallestLoss = 10, 100
)

// Work is what a statement did, counted in ways that the machine's load cannot change.
type Work struct {
	// Pages and Rows were touched and handled, by triggers and functions too.
	Pages, Rows int64
	// RoundTrips went to foreign servers, one after another.
	RoundTrips int64
	// Indexes were scanned and Tables were touched, by triggers and functions too.
	Indexes []string
	Tables  map[catalog.Name]Written
	// Hidden is set if the plan does not show one of those tables.
	Hidden bool
}

// Written counts the rows of a table that a statement inserted and updated.
type Written struct{ Inserted, Updated int64 }

// Total is the work as one number.
func (w Work) Total() float64 {
	return fixedWork + float64(w.Pages) + float64(w.Rows)/RowsPerPage + float64(w.RoundTrips)*pagesPerRoundTrip
}

// ClearlyLess compares two totals.
func ClearlyLess(before, after float64) bool {
	return before >= after*realFactor || before >= after*partFactor && before-after >= largeSaving
}

// ClearlyMore compares the work of two runs of a statement.
func ClearlyMore(before, after Work, writes bool) bool {
	if writes {
		return after.Rows > realFactorForWrites*before.Rows+smallestLoss*RowsPerPage
	}
	return after.Total() > min(realFactor*before.Total()+largeSaving, cliffFactor*before.Total()+smallestLoss)
}
