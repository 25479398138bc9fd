package runner_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/runner"
	"schemagen/internal/testkit"
)

// killedAfter returns a folder as a run leaves it that dies halfway through file number n.
func killedAfter(t *testing.T, files []runner.File, n int) string {
	t.Helper()
	journal, err := json.Marshal(files)
	if err != nil {
		t.Fatal(err)
	}
	present := testkit.Files{".schemagen-journal": string(journal), ".schemagen-partial": "CREATE IND"}
	for _, file := range files[:n] {
		present[file.Name] = file.Text
	}
	return testkit.Folder(t, present)
}

func TestTheNextRunFinishesAnInterruptedSet(t *testing.T) {
	for _, name := range runner.Names() {
		files := layout(t, nil, name, change(alter, build, alter))
		whole := t.TempDir()
		if err := open(t, whole, name).Write(files); err != nil {
			t.Fatal(err)
		}
		for n := range len(files) + 1 {
			root := killedAfter(t, files, n)
			if added, err := open(t, root, name).Finish(); err != nil || len(added) != len(files)-n {
				t.Fatalf("%s after %d files: added %d, %v", name, n, len(added), err)
			}
			if diff := cmp.Diff(testkit.ReadFiles(t, whole), testkit.ReadFiles(t, root)); diff != "" {
				t.Errorf("%s after %d files: %s", name, n, diff)
			}
		}
	}
}

func TestAnInterruptedSetIsReportedAndNeverCollides(t *testing.T) {
	root := killedAfter(t, layout(t, empty("1_a.sql"), "goose", change(alter, build)), 1)
	if got := replayed(t, root, nil, "."); got != "2_x_1_of_2.sql !.schemagen-journal" {
		t.Errorf("read %s", got)
	}
	testkit.WriteFiles(t, root, testkit.Files{"3_theirs.sql": gooseUp})
	if _, err := open(t, root, "").Finish(); err == nil ||
		!strings.Contains(err.Error(), "3_theirs.sql was added since") {
		t.Errorf("got %v", err)
	}
}

func TestWriteOverwritesNothing(t *testing.T) {
	present := testkit.Files{"2_b.sql": "theirs"}
	root := testkit.Folder(t, present)
	err := open(t, root, "").Write([]runner.File{{Name: "1_a.sql", Text: "ours"}, {Name: "2_b.sql", Text: "ours"}})
	if err == nil {
		t.Error("no error")
	}
	if diff := cmp.Diff(present, testkit.ReadFiles(t, root)); diff != "" {
		t.Error(diff)
	}
}

func TestAJournalCannotWriteOutsideItsFolder(t *testing.T) {
	root := killedAfter(t, []runner.File{{Name: "../outside.sql", Text: "x"}}, 0)
	if _, err := open(t, root, "").Finish(); err == nil {
		t.Error("no error")
	}
	if _, err := os.Stat(filepath.Join(root, "../outside.sql")); err == nil {
		t.Error("the file was written")
	}
}
