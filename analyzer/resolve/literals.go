package resolve

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"schemagen/analyzer/catalog"
)

const timestampLayout = "2006-01-02 15:04:05.999999"

// LiteralText gives a quoted constant of the type one spelling. It is not fixed when its
// value depends on the session, as a time with no zone or the word "now" does.
func LiteralText(text string, typ *catalog.Type) (canonical string, fixed bool) {
	switch {
	case typ.Family() == catalog.TimeFamily:
		return timeText(text, typ.Base)
	case typ.Is("uuid"):
		if id, err := uuid.Parse(text); err == nil {
			return id.String(), true
		}
	case typ.Is("jsonb"):
		return jsonText(text), true
	case typ.Array:
		return text, typ.Element().Family() != catalog.TimeFamily || text == "{}"
	}
	// The server prints these types in its own way, so a second run would not recognise an index with such a constant.
	return text, !typ.Is("interval", "time", "timetz", "money", "regclass")
}

func timeText(text, base string) (string, bool) {
	if text == "infinity" || text == "-infinity" {
		return text, true
	}
	// ISO 8601 has a T between the date and the time.
	spaced := strings.Replace(text, "T", " ", min(1, strings.Count(text, "T")-strings.Count(text, "UTC")))
	zones := []string{""}
	if base == "timestamptz" {
		zones = []string{"Z07", "Z07:00", " MST"}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", timestampLayout} {
		for _, zone := range zones {
			at, err := time.Parse(layout+zone, spaced)
			switch {
			case err != nil || zone == " MST" && at.Location() != time.UTC:
			case base == "date":
				return at.Format(time.DateOnly), true
			case base == "timestamp":
				return at.Format(timestampLayout), true
			default:
				return at.UTC().Format(timestampLayout) + "+00", true
			}
		}
	}
	return text, false
}

func jsonText(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var document any
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if decoder.Decode(&document) != nil || encoder.Encode(document) != nil {
		return text
	}
	return strings.TrimSpace(out.String())
}

// Truth reads a boolean constant in any of its spellings.
func (e *Expr) Truth() (value, ok bool) {
	literal := e.Uncast()
	if literal.Form != Boolean && literal.Form != String || e.Type.Base != "" && !e.Type.Is("bool") {
		return false, false
	}
	text := strings.ToLower(literal.Name)
	value = slices.Contains([]string{"t", "true", "y", "yes", "on", "1"}, text)
	return value, value || slices.Contains([]string{"f", "false", "n", "no", "off", "0"}, text)
}
