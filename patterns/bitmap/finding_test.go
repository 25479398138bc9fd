package bitmap_test

import (
	"strings"
	"testing"

	"schemagen/internal/pipeline"
)

func upSQL(finding pipeline.Finding) (sql string) {
	for _, step := range finding.Steps {
		sql += "\n" + step.Up
	}
	return sql
}

func TestSecondRunKeepsTheRewriteAndHasNoSteps(t *testing.T) {
	for name, sh := range shapes {
		first := plan(t, sh.schema, sh.queries...)[0]
		second := plan(t, sh.schema+";"+upSQL(first), sh.queries...)[0]
		if len(second.Steps) > 0 || second.Queries[0].Rewrite != first.Queries[0].Rewrite {
			t.Errorf("%s: %d steps, and the rewrite %s", name, len(second.Steps), second.Queries[0].Rewrite)
		}
	}
}

func TestNamesAvoidExistingObjectsAndEachOther(t *testing.T) {
	long := strings.Repeat("t", 60)
	findings := plan(t, membership+"; CREATE TABLE t_by_tag_count (n int);"+
		"CREATE TABLE "+long+"a (id int PRIMARY KEY, a int[]); CREATE TABLE "+long+"b (id int PRIMARY KEY, b int[])",
		allOf, "SELECT id FROM "+long+"a WHERE a @> $1", "SELECT id FROM "+long+"b WHERE b @> $1")
	for i, want := range []string{"t_by_tag2_ids(", long[:48] + "_ids(", long[:48] + "2_ids("} {
		if got := findings[i].Queries[0].Rewrite; !strings.Contains(got, "public."+want) {
			t.Errorf("got %s, want a call of %s", got, want)
		}
	}
}

func TestATableGetsOneSetOfTriggers(t *testing.T) {
	const schema = "CREATE TABLE t (id int PRIMARY KEY, a int[], b int[]);"
	queries := []string{"SELECT id FROM t WHERE a @> $1", "SELECT id FROM t WHERE b @> $1"}
	first := plan(t, schema, queries...)
	if len(first) != 2 || len(first[0].Steps) == 0 || len(first[1].Steps) > 0 {
		t.Fatalf("want steps for the first column alone: %+v", first)
	}
	for _, finding := range plan(t, schema+upSQL(first[0]), queries...) {
		if len(finding.Steps) > 0 {
			t.Errorf("a second run has steps: %s", finding.Message)
		}
	}
}

func TestADumpIsRecognisedAfterRenames(t *testing.T) {
	for _, name := range []string{"membership", "stored"} {
		sh := shapes[name]
		s := newSite(t, sh.schema, sh.queries[1])
		s.migrate()
		s.MustExec("ALTER TABLE t RENAME tag TO label; COMMENT ON FUNCTION t_by_tag_count IS 'ours now'")
		findings := plan(t, s.MustDump(), strings.ReplaceAll(sh.queries[1], "tag", "label"))
		if len(findings) != 1 || len(findings[0].Steps) > 0 {
			t.Fatalf("%s: want one finding without steps: %+v", name, findings)
		}
		if got, want := findings[0].Queries[0].Rewrite, s.finding.Queries[0].Rewrite; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestLongTagsStayOutOfTheIndexOnStoredBitmaps(t *testing.T) {
	query := strings.ReplaceAll(perSegment, "tag", "url")
	s := newSite(t, "CREATE TABLE t (url text, seg int, v varbit)", query)
	s.migrate()
	s.MustExec("INSERT INTO t VALUES (" + longTag + ", 0, '0101')")
	s.want(s.Conn, "SELECT t_by_url_count(ARRAY["+longTag+"])", "2")
}
