package workload

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxNumber keeps sums of calls and times finite.
const maxNumber = 1e19

var (
	errNotNumber = errors.New("the row's calls or time is not a number")
	grouped      = regexp.MustCompile(`^[1-9]\d{0,2}((,\d\d)*(,\d{3})+|(\.\d{3})+)$`)
	clock        = regexp.MustCompile(`^(\d+):(\d\d):(\d\d[.\d]*)$`)
	ungroup      = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "", "_", "")
	unmark       = strings.NewReplacer(",", "", ".", "")
)

// parseCount reads a whole number as a spreadsheet in any locale may have saved it: 1,234 and 1.234 are the same.
func parseCount(text string) (float64, error) {
	if grouped.MatchString(text) {
		text = unmark.Replace(text)
	}
	return parseDecimal(text, true)
}

// parseMS reads milliseconds, or an interval such as 00:01:02.5.
func parseMS(text string, decimalComma bool) (float64, error) {
	if parts := clock.FindStringSubmatch(text); parts != nil {
		duration, err := time.ParseDuration(parts[1] + "h" + parts[2] + "m" + parts[3] + "s")
		if err != nil {
			return 0, errNotNumber
		}
		return float64(duration) / float64(time.Millisecond), nil
	}
	return parseDecimal(strings.TrimSuffix(text, "ms"), decimalComma)
}

// parseDecimal treats the last point or comma as the decimal mark. It is a thousands separator instead
// if it occurs twice, or if it is a comma before three digits and the file does not use decimal commas.
func parseDecimal(text string, decimalComma bool) (float64, error) {
	text = ungroup.Replace(text)
	if at := strings.LastIndexAny(text, ".,"); at >= 0 {
		if strings.Count(text, text[at:at+1]) > 1 || text[at] == ',' && !decimalComma && grouped.MatchString(text) {
			text = unmark.Replace(text)
		} else {
			text = unmark.Replace(text[:at]) + "." + text[at+1:]
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= 0 && number < maxNumber) {
		return 0, errNotNumber
	}
	return number, nil
}
