package patterns

import (
	"fmt"
	"strings"

	"schemagen/patterns/pattern"
)

// Lookup returns the pattern with an id.
func Lookup(id string) (pattern.Pattern, error) {
	ids := make([]string, len(All))
	for i, p := range All {
		if p.ID == id {
			return p, nil
		}
		ids[i] = p.ID
	}
	return pattern.Pattern{}, fmt.Errorf("unknown pattern %q: the patterns are %s", id, strings.Join(ids, ", "))
}
