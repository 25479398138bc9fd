package templates

import (
	"strings"
	"testing"

	"schemagen/analyzer/quote"
)

func TestLongIndexNamesKeepDistinctStems(t *testing.T) {
	var a, b BuildIndex
	a.Name, b.Name = strings.Repeat("x", 60)+"_a", strings.Repeat("x", 60)+"_b"
	if a.Stem() == b.Stem() || len(a.Stem()+"4294967295") > quote.MaxNameBytes {
		t.Errorf("got %s and %s", a.Stem(), b.Stem())
	}
}
