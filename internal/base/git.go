package base

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type git struct {
	dir string
	// index stands in for the repository's own, which is never touched.
	index string
}

func (g git) run(input string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = g.dir
	// Within a hook these are set, and may be relative to another folder.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	if g.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+g.index)
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func (g git) ignores(name string) bool {
	_, err := g.run("", "check-ignore", "--quiet", "--", name)
	return err == nil
}

// topLevel returns the root of the git work tree that holds dir.
func topLevel(dir string) (string, error) {
	top, err := git{dir: dir}.run("", "rev-parse", "--show-toplevel")
	return filepath.FromSlash(top), err
}

// Locator returns a function that names a report's file from the top of the repository, as git
// and GitHub want it. Outside a repository, root stands for the top.
func Locator(root string) func(file string) string {
	if resolved, err := realPath(root); err == nil {
		root = resolved
	}
	top, err := topLevel(root)
	if err != nil {
		top = root
	}
	return func(file string) string {
		name := file
		if !filepath.IsAbs(name) {
			name = filepath.Join(root, name)
		}
		if rel, err := filepath.Rel(top, name); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
		return file
	}
}
