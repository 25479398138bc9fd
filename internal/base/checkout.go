package base

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"schemagen/internal/config"
	"schemagen/internal/lock"
)

// Checkout copies the schema and workload, as they were where the branch left ref, into a
// temporary folder, and returns the config that reads them. Inputs that git does not follow
// (ignored files, and those outside the repository) and all other settings stay as they are now.
func Checkout(cfg config.Config, ref string) (past config.Config, remove func(), err error) {
	if slices.Contains(cfg.Schema, "-") || slices.Contains(cfg.Workload, "-") {
		return past, nil, errors.New("--base reads the inputs twice, so it cannot take standard input")
	}
	if isFolder(ref) {
		past, err = inFolder(cfg, ref)
		return past, func() {}, err
	}
	temp, err := os.MkdirTemp("", "schemagen-base-")
	if err != nil {
		return past, nil, err
	}
	remove = func() { os.RemoveAll(temp) }
	s, err := newSnapshot(cfg.Root, ref, temp)
	if err == nil {
		past, err = s.config(cfg)
	}
	if err != nil {
		remove()
		return past, nil, fmt.Errorf("--base %s: %w", ref, err)
	}
	return past, remove, nil
}

// snapshot is one commit, of which files are copied out on demand.
type snapshot struct {
	git git
	// root is where the run started, and pastRoot its place in the copy.
	root, pastRoot string
	tree           string
}

func newSnapshot(root, ref, temp string) (*snapshot, error) {
	root, err := realPath(root)
	if err != nil {
		return nil, err
	}
	top, err := topLevel(root)
	if err != nil {
		return nil, err
	}
	repo := git{dir: top}
	commit, err := repo.run("", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, errors.New("git knows no such commit; in CI, fetch it first (fetch-depth: 0)")
	}
	// A shallow clone has no merge base; its checkout is normally a merge into ref already.
	if fork, err := repo.run("", "merge-base", commit, "HEAD"); err == nil {
		commit = fork
	}
	prefix, err := filepath.Rel(top, root)
	if err != nil {
		return nil, err
	}
	s := &snapshot{
		git: git{dir: top, index: filepath.Join(temp, "index")}, root: root, tree: filepath.Join(temp, "tree"),
	}
	s.pastRoot = filepath.Join(s.tree, prefix)
	if _, err := s.git.run("", "read-tree", "--no-sparse-checkout", commit); err != nil {
		return nil, err
	}
	return s, os.MkdirAll(s.pastRoot, 0o700)
}

func (s *snapshot) config(cfg config.Config) (config.Config, error) {
	var errs []error
	then := func(paths ...string) []string {
		var found []string
		for _, name := range paths {
			past, err := s.copyOut(name)
			if errs = append(errs, err); past != "" {
				found = append(found, past)
			}
		}
		return found
	}
	// Where the branch moved its inputs, the settings of the time know where they were.
	then(config.FileName, lock.FileName)
	old, _ := config.Load(s.pastRoot)
	past := cfg
	past.Root = s.pastRoot
	past.Schema, past.Dir = then(cfg.Schema...), strings.Join(then(cfg.Dir), "")
	if len(past.Schema) == 0 && (past.Dir == "" || len(cfg.Schema) > 0) {
		past.Schema = then(old.Schema...)
	}
	if past.Dir == "" {
		past.Dir = strings.Join(then(old.Dir), "")
	}
	if past.Workload = then(cfg.Workload...); len(past.Workload) == 0 {
		past.Workload = then(old.Workload...)
	}
	past.Stats, past.Templates = s.present(cfg.Stats), s.present(cfg.Templates)
	return past, errors.Join(errs...)
}

// present gives a path that names the same file from anywhere.
func (s *snapshot) present(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.root, name)
}

// copyOut copies a file, a folder or a glob's matches out of the commit and returns the path
// to read them by, or "" if there were none.
func (s *snapshot) copyOut(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	fixed, glob := s.present(name), ""
	if _, err := os.Stat(fixed); err != nil {
		fixed, glob = doublestar.SplitPattern(filepath.ToSlash(fixed))
	}
	if resolved, err := realPath(fixed); err == nil {
		fixed = resolved
	}
	inRepo, err := filepath.Rel(s.git.dir, fixed)
	if err != nil || !filepath.IsLocal(inRepo) || s.git.ignores(inRepo) {
		return s.present(name), nil //nolint:nilerr // A path on another volume is outside the repository.
	}
	files, err := s.git.run("", "--literal-pathspecs", "ls-files", "-z", "--", inRepo)
	if err != nil {
		return "", err
	}
	var wanted strings.Builder
	for file := range strings.SplitSeq(files, "\x00") {
		below, _ := filepath.Rel(inRepo, file)
		if file != "" && (glob == "" || doublestar.MatchUnvalidated(glob+"/**", filepath.ToSlash(below))) {
			wanted.WriteString(file + "\x00")
		}
	}
	if wanted.Len() == 0 {
		return "", nil
	}
	if _, err := s.git.run(wanted.String(), "checkout-index", "--force", "-z", "--stdin",
		"--prefix="+s.tree+"/"); err != nil {
		return "", err
	}
	return filepath.Rel(s.root, filepath.Join(fixed, glob))
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}
