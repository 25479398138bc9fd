// Package action_test tests the GitHub Action, the pre-commit hook and the manual's CI snippets.
package action_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"schemagen/internal/testkit"
)

const (
	oldQuery = "SELECT id FROM old WHERE email = $1;\n"
	newQuery = "SELECT id FROM new WHERE email = $1;\n"
)

type comment struct {
	ID   int               `json:"id"`
	Body string            `json:"body"`
	User map[string]string `json:"user"`
}

// github is the part of GitHub's API that the Action uses, for pull request 7 of o/r.
type github struct {
	comments []comment
	readOnly bool
}

func (g *github) add(kind, body string) {
	g.comments = append(g.comments, comment{ID: len(g.comments), Body: body, User: map[string]string{"type": kind}})
}

func (g *github) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var sent comment
	_ = json.NewDecoder(r.Body).Decode(&sent)
	id, isComment := strings.CutPrefix(r.URL.Path, "/repos/o/r/issues/comments/")
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer token", g.readOnly && r.Method != http.MethodGet:
		w.WriteHeader(http.StatusForbidden)
	case route == "GET /repos/o/r/issues/7/comments":
		page, _ := strconv.Atoi(r.FormValue("page"))
		from, to := min((page-1)*100, len(g.comments)), min(page*100, len(g.comments))
		_ = json.NewEncoder(w).Encode(append([]comment{}, g.comments[from:to]...))
	case route == "POST /repos/o/r/issues/7/comments":
		g.add("Bot", sent.Body)
	case r.Method == http.MethodPatch && isComment:
		i, _ := strconv.Atoi(id)
		g.comments[i].Body = sent.Body
	default:
		w.WriteHeader(http.StatusForbidden)
	}
}

// pullRequest is a one-commit clone of a branch, as actions/checkout leaves it.
type pullRequest struct {
	t                 *testing.T
	origin, dir, base string
}

func newPullRequest(t *testing.T) pullRequest {
	origin := testkit.Folder(t, testkit.Files{
		"schemagen.yaml": "schema: schema.sql\nworkload: q.sql\ndir: migrations\n",
		"schema.sql": "CREATE TABLE old (id int PRIMARY KEY, email text); " +
			"CREATE TABLE new (id int PRIMARY KEY, email text);",
		"q.sql": oldQuery,
	})
	testkit.Commit(t, origin)
	pr := pullRequest{t: t, origin: origin, dir: t.TempDir()}
	pr.base = strings.TrimSpace(testkit.Run(t, origin, "git", "rev-parse", "HEAD"))
	testkit.Run(t, origin, "git", "checkout", "--quiet", "-b", "work")
	testkit.Commit(t, origin)
	testkit.Run(t, pr.dir, "git", "clone", "--quiet", "--depth=1", "file://"+origin, ".")
	return pr
}

// review runs the Action's script, and returns its log with its summary and outputs, and its status.
func (pr pullRequest) review(api *github, queries string, settings ...string) (string, int) {
	testkit.WriteFiles(pr.t, pr.dir, testkit.Files{"q.sql": queries})
	server := httptest.NewServer(api)
	defer server.Close()
	outputs := filepath.Join(pr.t.TempDir(), "outputs")
	cmd := exec.Command(filepath.Join(testkit.Root(pr.t), "action", "review.sh"))
	cmd.Dir = pr.dir
	cmd.Env = append(append(os.Environ(), "INPUT_DIRECTORY=.", "INPUT_BASE="+pr.base, "INPUT_CHECK=false",
		"INPUT_COMMENT=true", "INPUT_TOKEN=token", "PULL_REQUEST=7", "GITHUB_REPOSITORY=o/r",
		"GITHUB_API_URL="+server.URL, "no_proxy=127.0.0.1",
		"GITHUB_STEP_SUMMARY="+outputs, "GITHUB_OUTPUT="+outputs), settings...)
	log, _ := cmd.CombinedOutput()
	written, _ := os.ReadFile(outputs)
	return string(log) + string(written), cmd.ProcessState.ExitCode()
}

func TestInARepository(t *testing.T) {
	bin := t.TempDir()
	testkit.Run(t, testkit.Root(t), "go", "build", "-o", bin, "./cmd/schemagen")
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Run("action", testAction)
	t.Run("base branch moved on", testMovedBase)
	t.Run("pre-commit", testPreCommit)
	t.Run("gitlab", testGitLab)
}

func testAction(t *testing.T) {
	testkit.Tool(t, "jq")
	testkit.Tool(t, "curl")
	pr, api := newPullRequest(t), &github{}
	const theirs = "<!-- schemagen . -->\npasted by a person"
	for range 150 {
		api.add("User", theirs)
	}
	for _, step := range []struct {
		name, queries, setting string
		status, comments       int
		inLog, inLastComment   string
	}{
		{"nothing new", oldQuery, "INPUT_CHECK=true", 0, 150, "pending=false", theirs},
		{"a new query", oldQuery + newQuery, "INPUT_CHECK=false", 0, 151, "::warning file=q.sql,line=2,", "public.new"},
		{"as a check", oldQuery + newQuery, "INPUT_CHECK=true", 1, 151, "pending=true", "1 finding"},
		{"with no base", oldQuery + newQuery, "INPUT_BASE=", 0, 151, "## schemagen", "public.old"},
		{"resolved", oldQuery, "INPUT_CHECK=true", 0, 151, "pending=false", "No findings"},
		{"broken input", "nonsense", "INPUT_CHECK=false", 2, 151, "schemagen: ", "No findings"},
	} {
		log, status := pr.review(api, step.queries, step.setting)
		last := api.comments[len(api.comments)-1].Body
		if status != step.status || len(api.comments) != step.comments || !strings.Contains(log, step.inLog) ||
			!strings.Contains(last, step.inLastComment) {
			t.Fatalf("%s: status %d, %d comments, the last:\n%s\nlog:\n%s", step.name, status, len(api.comments), last,
				log)
		}
	}
	if api.comments[0].Body != theirs {
		t.Error("a person's comment was edited")
	}
	log, status := pr.review(&github{readOnly: true}, newQuery)
	if status != 0 || !strings.Contains(log, "Could not comment") {
		t.Errorf("from a fork: status %d\n%s", status, log)
	}
}

// testMovedBase merges a pull request into a base branch that has gained a query since the event's base commit.
func testMovedBase(t *testing.T) {
	testkit.Tool(t, "jq")
	pr := newPullRequest(t)
	git := func(dir string, args ...string) string {
		identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
		return strings.TrimSpace(testkit.Run(t, dir, "git", append(identity, args...)...))
	}
	head := git(pr.origin, "rev-parse", "HEAD")
	git(pr.origin, "checkout", "--quiet", "-b", "moved", pr.base)
	testkit.WriteFiles(t, pr.origin, testkit.Files{"q.sql": oldQuery + newQuery})
	testkit.Commit(t, pr.origin)
	git(pr.origin, "checkout", "--quiet", "-b", "merged")
	git(pr.origin, "merge", "--quiet", "--no-ff", "--no-edit", head)
	pr.dir = t.TempDir()
	git(pr.dir, "clone", "--quiet", "--depth=1", "file://"+pr.origin, ".")

	// A base that is not the event's is the user's own choice, and is kept.
	for eventBase, want := range map[string]string{pr.base: "pending=false", "another": "pending=true"} {
		log, _ := pr.review(&github{}, oldQuery+newQuery, "PULL_REQUEST_BASE="+eventBase, "PULL_REQUEST_HEAD="+head)
		if !strings.Contains(log, want) {
			t.Errorf("want %s in:\n%s", want, log)
		}
	}
}

// testPreCommit runs the hook as defined, but with the binary that is already built.
func testPreCommit(t *testing.T) {
	tool := testkit.Tool(t, "pre-commit")
	t.Setenv("PRE_COMMIT_HOME", t.TempDir())
	testkit.Run(t, testkit.Root(t), "pre-commit", "validate-manifest", ".pre-commit-hooks.yaml")
	hooks := strings.Replace(testkit.Read(t, ".pre-commit-hooks.yaml"), "language: golang", "language: system", 1)
	pr := newPullRequest(t)
	for queries, want := range map[string]int{"\n" + oldQuery: 0, oldQuery + newQuery: 1} {
		testkit.WriteFiles(t, pr.dir, testkit.Files{
			"q.sql": queries, ".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n" + indent(hooks),
		})
		testkit.Run(t, pr.dir, "git", "add", "--all")
		cmd := exec.Command(tool, "run")
		cmd.Dir = pr.dir
		log, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != want || strings.Contains(string(log), "Skipped") {
			t.Errorf("%s:\n%s", queries, log)
		}
	}
}

func testGitLab(t *testing.T) {
	var jobs map[string]struct{ Script []string }
	if err := yaml.Unmarshal([]byte(snippet(t, ".gitlab-ci.yml")), &jobs); err != nil {
		t.Fatal(err)
	}
	pr := newPullRequest(t)
	testkit.WriteFiles(t, pr.dir, testkit.Files{"q.sql": oldQuery + newQuery})
	cmd := exec.Command("sh", "-ec", strings.Join(jobs["schemagen"].Script, "\n"))
	cmd.Dir, cmd.Env = pr.dir, append(os.Environ(), "CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD")
	log, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 ||
		!strings.Contains(testkit.ReadFiles(t, pr.dir)["schemagen.md"], "public.new") {
		t.Errorf("%s", log)
	}
}

// TestLint checks the manual's workflow against action.yml, and the Action's own steps as a workflow.
func TestLint(t *testing.T) {
	definition := testkit.Read(t, "action.yml")
	_, steps, _ := strings.Cut(definition, "  steps:\n")
	steps = strings.ReplaceAll(steps, "inputs.", "vars.")
	dir := testkit.Folder(t, testkit.Files{
		".github/actions/schemagen/action.yml": definition,
		".github/workflows/schemagen.yml":      snippet(t, ".github/workflows/schemagen.yml"),
		".github/workflows/steps.yml": "on: pull_request\njobs:\n steps:\n  runs-on: ubuntu-latest\n" +
			"  steps:\n" + steps,
	})
	testkit.Commit(t, dir)
	t.Run("actionlint", func(t *testing.T) { testkit.Run(t, dir, "actionlint") })
	t.Run("shellcheck", func(t *testing.T) { testkit.Run(t, ".", "shellcheck", "review.sh") })
}

// snippet returns the manual's code block that starts with a comment naming a file.
func snippet(t *testing.T, file string) string {
	t.Helper()
	_, rest, found := strings.Cut(testkit.Read(t, "docs/pull-requests.md"), "```yaml\n# "+file+"\n")
	if !found {
		t.Fatal("the manual shows no " + file)
	}
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(text, "\n", "\n  ")
}
