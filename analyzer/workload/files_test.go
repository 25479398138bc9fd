package workload

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/sqltext"
)

func TestComments(t *testing.T) {
	w := Parse(sqltext.File{Path: "q.sql", Text: `-- calls: 1,200
-- name: Recent :many
-- args: 42, 'a,b', ARRAY[1, 2] -- a busy customer
-- args: 7, NULL, '{}'
-- schemagen:ignore covering-index, search-index
SELECT 1;
/* name: Block :one */
-- calls: the billing service
SELECT 2; -- schemagen:ignore
BEGIN;
-- Calls: 0
-- total-ms: 2.5
SELECT 3;
-- calls: -4
SELECT 4`})
	type annotated struct {
		Name           string
		Line           int
		Calls, TotalMS float64
		Known          bool
		Args           [][]string
		Ignored        []string
	}
	var got []annotated
	for _, q := range w.Queries {
		got = append(got, annotated{q.Name, q.Line, q.Calls, q.TotalMS, q.CallsKnown, q.Args, q.Ignored})
	}
	want := []annotated{
		{"Recent", 6, 1200, 0, true, [][]string{{"42", "'a,b'", "ARRAY[1, 2]"}, {"7", "NULL", "'{}'"}},
			[]string{"covering-index", "search-index"}},
		{"Block", 9, 1, 0, false, nil, []string{"all"}},
		{"", 13, 0, 2.5, true, nil, nil},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if w.Utility != 1 || len(w.Skipped) != 1 || w.Skipped[0].Line != 15 {
		t.Errorf("utility %d, skipped %v", w.Utility, w.Skipped)
	}
}

func TestOtherToolsQueryFiles(t *testing.T) {
	w := Parse(sqltext.File{Text: "-- :name find-user! :? :1\n-- :doc by id\nSELECT 1\n/*\n  @name Find\n" +
		"  @param ids -> (...)\n*/\nSELECT 2;\nSELECT 3 ORDER BY %order%"})
	if len(w.Queries) != 2 || w.Queries[0].Name != "find-user!" || w.Queries[1].Name != "Find" {
		t.Errorf("got %v", summary(w))
	}
	if len(w.Skipped) != 1 || !strings.Contains(w.Skipped[0].Reason, "at run time") {
		t.Errorf("skipped %v", w.Skipped)
	}
}
