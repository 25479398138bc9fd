package runner

import (
	"math/big"
	"strconv"
	"strings"
	"time"
)

const timestamp = "20060102150405"

// lastVersion is the highest version in the folder, or "" without one.
func (f *Folder) lastVersion() string {
	last := ""
	if f.history != nil && f.history.shown == f.Runner {
		last = f.history.lastVersion()
	}
	for _, m := range f.migrations {
		if m.version != "" && (last == "" || compareVersions(m.version, last) > 0) {
			last = m.version
		}
	}
	return last
}

// nextVersion returns the version after last, in the same format. A timestamp is the current time,
// or just after last if that is from this second or from the future.
func (r *Runner) nextVersion(last string, now time.Time) string {
	now = now.UTC()
	switch {
	case last == "" && r == flyway:
		return "1"
	case last == "" && r == drizzle:
		return "0000"
	case last == "" && r == typeORM:
		return strconv.FormatInt(now.UnixMilli(), 10)
	case last == "", r.byName && strings.Trim(last, "0") == "" && len(last) == 1:
		// 0_init is the customary baseline in a folder of timestamps.
		return now.Format(timestamp)
	}
	layouts := []string{
		timestamp, "2006.01.02.15.04.05", "2006_01_02_150405", "2006-01-02-150405",
		"2006-01-02_150405", "20060102_150405", "20060102.150405",
	}
	for _, layout := range layouts {
		if then, err := time.Parse(layout, last); err == nil {
			return max(now.Format(layout), then.Add(time.Second).Format(layout))
		}
	}
	for _, layout := range []string{"2006-01-02", "2006_01_02"} {
		if day, err := time.Parse(layout, last[:min(len(last), len(layout))]); err == nil {
			// A counter after the date keeps one day's files in order.
			switch counter := layout[4:5] + "001"; {
			case now.Format(layout) > day.Format(layout):
				return now.Format(layout) + counter
			case len(last) == len(layout):
				return day.AddDate(0, 0, 1).Format(layout) + counter
			}
		}
	}
	next := increment(last)
	for _, clock := range clockVersions(last, now) {
		if len(clock) == len(next) {
			return max(clock, next)
		}
	}
	return next
}

// clockVersions gives the time in the other forms that last may be in.
func clockVersions(last string, now time.Time) []string {
	for _, layout := range []string{"200601021504", "20060102"} {
		if then, err := time.Parse(layout, last); err == nil && then.Year() >= 2000 {
			return []string{now.Format(layout)}
		}
	}
	if last[0] == '1' && !strings.ContainsAny(last, "._-") {
		return []string{
			strconv.FormatInt(now.Unix(), 10), strconv.FormatInt(now.UnixMilli(), 10),
			strconv.FormatInt(now.UnixNano(), 10),
		}
	}
	return nil
}

// increment adds one to a version's last part, keeping its width.
func increment(version string) string {
	cut := strings.LastIndexAny(version, "._-") + 1
	number, _ := new(big.Int).SetString(version[cut:], 10)
	digits := number.Add(number, big.NewInt(1)).String()
	return version[:cut] + strings.Repeat("0", max(0, len(version)-cut-len(digits))) + digits
}
