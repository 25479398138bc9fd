package main

import (
	"testing"

	"schemagen/internal/testkit"
)

func TestAStrictCheckFailsForWhatWasNotUnderstood(t *testing.T) {
	for settings, status := range map[string]int{"": 0, "strict: true": 1} {
		dir := testkit.Folder(t, testkit.Files{
			"schemagen.yaml": "schema: s.sql\nworkload: q.sql\n" + settings,
			"s.sql":          "CREATE TABLE t (id int PRIMARY KEY)",
			"q.sql":          "SELECT id FROM t WHERE id = $1; SELECT nothing FROM t",
		})
		runIn(t, dir, status, "plan", "--check")
		runIn(t, dir, 1, "plan", "--check", "--strict")
		runIn(t, dir, 0, "plan", "--strict")
	}
}
