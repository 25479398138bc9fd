package workload_test

import (
	"fmt"
	"testing"

	"schemagen/analyzer/workload"
	"schemagen/internal/testkit"
)

func TestKeepsTheValuesOfAFewLoggedCalls(t *testing.T) {
	const log = `LOG:  duration: 1.0 ms  statement: SELECT * FROM a WHERE n = -5 AND s = 'it''s'
LOG:  duration: 1.0 ms  statement: SELECT * FROM a WHERE n = 6 AND s = 'b'
LOG:  duration: 1.0 ms  statement: SELECT * FROM a WHERE n = 7 AND s = 'c'
LOG:  duration: 9.0 ms  statement: SELECT * FROM a WHERE n = 8 AND s = 'slowest'
LOG:  duration: 1.0 ms  statement: SELECT * FROM a WHERE n = 9 AND s = 'e'
LOG:  execute <unnamed>: SELECT * FROM b WHERE n = $2 AND s = $1 LIMIT 3
DETAIL:  parameters: $1 = 'x, $2 = y', $2 = NULL
LOG:  execute <unnamed>: SELECT * FROM c WHERE n = $1
LOG:  statement: SELECT * FROM d WHERE n = 1 AND s = 'joined'
`
	root := testkit.Folder(t, testkit.Files{"db.log": log, "q.sql": "SELECT * FROM d WHERE n = $2 AND s = $1;"})
	w, err := workload.Read(root, []string{"db.log", "q.sql"})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"SELECT * FROM a WHERE n = $1 AND s = $2":          "[[-5 'it''s'] [6 'b'] [8 'slowest']]",
		"SELECT * FROM b WHERE n = $1 AND s = $2 LIMIT $3": "[[NULL 'x, $2 = y' 3]]",
		"SELECT * FROM c WHERE n = $1":                     "[]",
		"SELECT * FROM d WHERE n = $2 AND s = $1":          "[['joined' 1]]",
	}
	if len(w.Queries) != len(want) {
		t.Fatalf("got %d queries", len(w.Queries))
	}
	for _, q := range w.Queries {
		if got := fmt.Sprint(q.Samples); got != want[q.SQL] {
			t.Errorf("%s: got %s, want %s", q.SQL, got, want[q.SQL])
		}
	}
}
