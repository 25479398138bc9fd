package sqltext

import (
	"testing"

	"schemagen/internal/testkit"
)

func TestCorpusParses(t *testing.T) {
	files, err := Load(testkit.Shared(t, "corpus"), []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	statements := Schema(files...)
	if len(statements) < 1000 {
		t.Fatalf("only %d statements", len(statements))
	}
	for _, s := range statements {
		if s.Err != nil {
			t.Errorf("%s: %v", s.Position, s.Err)
		}
	}
}
