package testkit

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Files maps paths, with slashes, to their text.
type Files map[string]string

// Folder returns a temporary folder that holds the files.
func Folder(t testing.TB, files Files) string {
	t.Helper()
	dir := t.TempDir()
	WriteFiles(t, dir, files)
	return dir
}

// WriteFiles writes files below dir.
func WriteFiles(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// ReadFiles reads every file below dir.
func ReadFiles(t testing.TB, dir string) Files {
	t.Helper()
	files := Files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Tool finds a program on PATH. Without it the test is skipped, or fails when the
// comma-separated SCHEMAGEN_REQUIRE_TOOLS lists it.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		if slices.Contains(strings.Split(os.Getenv("SCHEMAGEN_REQUIRE_TOOLS"), ","), name) {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	return path
}

// Run runs a program in dir and returns what it prints. The test fails if the program does.
func Run(t testing.TB, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Tool(t, name), args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// Commit commits everything in dir, which becomes a git repository on the branch main if it is none yet.
func Commit(t testing.TB, dir string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		Run(t, dir, "git", "init", "--quiet", "--initial-branch=main")
	}
	Run(t, dir, "git", "add", "--all")
	Run(t, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false",
		"commit", "--quiet", "--no-verify", "--allow-empty", "--message=test")
}
