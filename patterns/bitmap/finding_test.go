package bitmap_test

import (
	"strings"
	"testing"
)

func TestSecondRunKeepsTheRewriteAndHasNoSteps(t *testing.T) {
	for name, sh := range shapes {
		first := plan(t, sh.schema, sh.queries...)[0]
		migrated := sh.schema + ";"
		for _, step := range first.Steps {
			migrated += "\n" + step.Up
		}
		second := plan(t, migrated, sh.queries...)[0]
		if len(second.Steps) > 0 || second.Queries[0].Rewrite != first.Queries[0].Rewrite {
			t.Errorf("%s: %d steps, and the rewrite %s", name, len(second.Steps), second.Queries[0].Rewrite)
		}
	}
}

func TestNamesAvoidExistingObjectsAndEachOther(t *testing.T) {
	long := strings.Repeat("t", 60)
	findings := plan(t, membership+"; CREATE TABLE t_by_tag_pending (n int); CREATE TABLE "+long+" (id int PRIMARY KEY, a int[], b int[])",
		allOf, "SELECT id FROM "+long+" WHERE a @> $1", "SELECT id FROM "+long+" WHERE b @> $1")
	for i, want := range []string{"t_by_tag2_ids(", long[:48] + "_ids(", long[:48] + "2_ids("} {
		if got := findings[i].Queries[0].Rewrite; !strings.Contains(got, "public."+want) {
			t.Errorf("got %s, want a call of %s", got, want)
		}
	}
}

func TestCostNamesPublications(t *testing.T) {
	if cost := plan(t, membership+"; CREATE PUBLICATION everything FOR ALL TABLES", allOf)[0].Cost; !strings.Contains(cost, "publication everything") {
		t.Error(cost)
	}
}
