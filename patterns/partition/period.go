package partition

import (
	"cmp"
	"math"
	"slices"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	day = 24 * time.Hour
	// With minPartitions in the retention, rows outlive it by a tenth at most when whole partitions are dropped.
	minPartitions = 10
	// fewPartitions is the least that will do where reads would otherwise open too many.
	fewPartitions = 3
	// maxPerWindow keeps a read from opening so many partitions that planning outweighs the pruning.
	maxPerWindow = 32
)

var periods = map[templates.Period]struct {
	length time.Duration
	// ahead is enough partitions to outlast a scheduler that has stopped for a while.
	ahead int
}{
	templates.Day: {day, 14}, templates.Week: {7 * day, 8}, templates.Month: {30 * day, 3},
	templates.Quarter: {91 * day, 2}, templates.Year: {365 * day, 1},
}

// period is the longest that divides the retention finely enough, or longer where the reads need that.
func (s *series) period() templates.Period {
	retention := s.retention()
	chosen := templates.Day
	for _, period := range templates.Periods[1:] {
		length := periods[period].length.Seconds()
		upToMonth := length <= periods[templates.Month].length.Seconds()
		fine := retention >= minPartitions*length || retention == 0 && upToMonth
		tolerable := retention >= fewPartitions*length || retention == 0
		crowded := s.opened(chosen) > maxPerWindow || len(s.probes) > 0 && upToMonth
		if fine || tolerable && crowded || upToMonth && s.purgesByWhole(period) {
			chosen = period
		}
	}
	return chosen
}

// purgesByWhole reports whether a cutoff is rounded to the period or a longer one, so that each purge drops
// whole partitions.
func (s *series) purgesByWhole(period templates.Period) bool {
	return slices.ContainsFunc(s.purges, func(purge partitioning.Purge) bool {
		return periods[templates.Period(purge.Unit)].length >= periods[period].length
	})
}

// opened is how many partitions a read by window opens: all, since neither now() nor a prepared statement's
// parameter prunes a plan.
func (s *series) opened(period templates.Period) float64 {
	if len(s.windows) == 0 {
		return 0
	}
	return max(s.widestWindow, s.retention())/periods[period].length.Seconds() + float64(periods[period].ahead)
}

// retention is the shortest age that a purge states, in seconds, or 0.
func (s *series) retention() (seconds float64) {
	for _, purge := range s.purges {
		if purge.AgeSeconds > 0 && (seconds == 0 || purge.AgeSeconds < seconds) {
			seconds = purge.AgeSeconds
		}
	}
	return seconds
}

// schedule applies the settings to a period that the workload or the partitions suggest.
func (s *series) schedule(in *pattern.Input, suggested templates.Period) (period templates.Period, ahead int) {
	settings, _ := in.Settings.Partitions.For(s.table.Name)
	period = cmp.Or(settings.Interval, suggested)
	return period, cmp.Or(int(settings.Ahead), periods[period].ahead)
}

// nearestPeriod is the period that a partition's span comes closest to.
func nearestPeriod(bound *catalog.Bound) templates.Period {
	span := max(partitioning.DateOf(bound.To).Sub(partitioning.DateOf(bound.From)), day)
	distance := func(period templates.Period) float64 {
		return math.Abs(math.Log(span.Hours() / periods[period].length.Hours()))
	}
	return slices.MinFunc(templates.Periods, func(a, b templates.Period) int {
		return cmp.Compare(distance(a), distance(b))
	})
}
