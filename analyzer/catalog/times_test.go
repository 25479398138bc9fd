package catalog_test

import (
	"testing"

	"schemagen/analyzer/catalog"
)

func TestIsEpoch(t *testing.T) {
	for _, c := range []struct {
		name, base string
		want       bool
	}{
		{"ts", "int4", true}, {"created_at_ms", "int8", true}, {"createdAt", "int8", true},
		{"EVENT_TIME", "int8", true},
		{"wait_time", "int4", false}, {"points", "int8", false}, {"rate", "int8", false}, {"ts", "text", false},
	} {
		if got := (&catalog.Column{Name: c.name, Type: catalog.Type{Base: c.base}}).IsEpoch(); got != c.want {
			t.Errorf("%s %s: got %t", c.name, c.base, got)
		}
	}
}
