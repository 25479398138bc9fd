package bitmap_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"schemagen/internal/pgtest"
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

func TestDownCopiedIntoANewMigration(t *testing.T) {
	for name, sh := range shapes {
		first := plan(t, sh.schema, sh.queries[0], sh.queries[1], sh.queries[2])[0]
		files := sh.schema + ";" + upSQL(first)
		for _, step := range slices.Backward(first.Steps) {
			files += "\n" + step.Down
		}
		if again := plan(t, files, sh.queries[0], sh.queries[1], sh.queries[2])[0]; upSQL(again) != upSQL(first) {
			t.Errorf("%s: want the same migration again, got:\n%s", name, upSQL(again))
		}
	}
}

// version1 applies the migrations that the released version wrote in a golden case, and returns their two halves.
func version1(t *testing.T, db *pgtest.DB, folder string) (applied, undo string) {
	files, _ := filepath.Glob("../../golden/testdata/bitmap/" + folder + "/migrations/*.sql")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		up, down, _ := strings.Cut(string(text), "-- +goose Down")
		db.MustScript(up)
		applied, undo = applied+up, down+undo
	}
	marks := regexp.MustCompile(`(?m)^-- \+goose.*`)
	return marks.ReplaceAllString(applied, ""), marks.ReplaceAllString(undo, "")
}

func TestUpgradeFromVersion1(t *testing.T) {
	const schema = `CREATE TABLE patient_flags (patient_id int, flag varchar(20), PRIMARY KEY (flag, patient_id));`
	const query = `SELECT patient_id FROM patient_flags WHERE flag = $1
		INTERSECT SELECT patient_id FROM patient_flags WHERE flag = $2`
	s := &site{DB: pgtest.Database(t), t: t}
	s.MustExec(schema + "INSERT INTO patient_flags SELECT n, 'a' FROM generate_series(1, 99) AS n")
	applied, undo := version1(t, s.DB, "version1")
	for _, files := range []string{schema + applied, strings.ReplaceAll(s.MustDump(), "    ", " ")} {
		findings := plan(t, files, query)
		if len(findings) != 2 || upSQL(findings[0])+upSQL(findings[1]) != "" ||
			!strings.Contains(findings[0].Reason+findings[1].Reason, "REVOKE") {
			t.Errorf("want word of the leak and no second installation, got %+v", findings)
		}
	}
	s.MustExec(undo)
	s.MustUp(plan(t, schema+applied+undo, query)[0].Steps)
	s.want(s.Conn, wrongBits("patient_flags_by_flag"), "t|0")
	s.want(s.Conn, "SELECT patient_flags_by_flag_count('{a}')", "99")
}

func TestFunctionsOfVersion1OnStoredBitmapsStayInUse(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec("CREATE TABLE t_bitmap (tagid int, ofid int, v varbit)")
	version1(t, db, "version1-stored")
	dump := regexp.MustCompile(`-- Answers for.*`).ReplaceAllString(db.MustDump(), "")
	findings := plan(t, dump, "SELECT ofid, bit_or(v) FROM t_bitmap WHERE tagid = ANY ($1) GROUP BY ofid")
	if len(findings) != 1 || len(findings[0].Steps) > 0 ||
		!strings.Contains(findings[0].Queries[0].Rewrite, "t_bitmap_by_tagid_segments(") {
		t.Errorf("want only a rewrite that calls them, got %+v", findings)
	}
}
