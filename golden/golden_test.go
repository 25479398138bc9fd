package golden_test

import (
	"flag"
	"testing"

	"schemagen/golden"
)

var update = flag.Bool("update", false, "rewrite the expected files")

func TestCases(t *testing.T) {
	options := golden.Options{Update: *update}
	golden.Run(t, "testdata", options)
	t.Run("examples", func(t *testing.T) { golden.Run(t, "../examples", options) })
}
