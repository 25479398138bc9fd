package sqltext

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/maruel/natural"

	"schemagen/internal/parallel"
)

// Input is a file that has been found and not read yet.
type Input struct {
	// Path is what reports show: relative to the root, unless an absolute path leads out of it.
	Path string
	// Location is where the file is; "-" is standard input.
	Location string
	// InFolder is set when no path named the file itself.
	InFolder bool
}

// Open opens the file as bytes.
func (in Input) Open() (io.ReadCloser, error) {
	if in.Location == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(in.Location)
}

// Load reads files, folders of .sql files, globs and "-", relative to root.
func Load(root string, paths []string) ([]File, error) {
	inputs, err := Find(root, paths, IsSQL)
	if err != nil {
		return nil, err
	}
	return parallel.Try(inputs, Input.read)
}

// IsSQL reports whether a file's name says that it holds SQL.
func IsSQL(name string) bool {
	return slices.Contains([]string{".sql", ".pgsql", ".psql", ".ddl"}, strings.ToLower(filepath.Ext(name)))
}

func (in Input) read() (File, error) {
	file, err := in.Open()
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	return Read(in.Path, file)
}

// Find lists each file that the paths name once: in the order of the paths, and within a
// folder or glob in natural order. From a folder it takes the files whose name is wanted.
func Find(root string, paths []string, wanted func(name string) bool) ([]Input, error) {
	var inputs []Input
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := expand(root, path, wanted)
		if err != nil {
			return nil, err
		}
		for _, input := range found {
			if !seen[input.Location] {
				seen[input.Location] = true
				input.Path = shown(root, path, input.Location)
				inputs = append(inputs, input)
			}
		}
	}
	return inputs, nil
}

func expand(root, path string, wanted func(string) bool) ([]Input, error) {
	if path == "-" {
		return []Input{{Location: path}}, nil
	}
	location := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		location = filepath.Join(root, path)
	}
	matches := []string{location}
	if _, err := os.Stat(location); errors.Is(err, fs.ErrNotExist) {
		if matches = glob(root, path); len(matches) == 0 {
			return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
		}
		if strings.Trim(filepath.Base(path), "*") == "" {
			matches = preferWanted(matches, wanted)
		}
	}
	var files []Input
	for _, match := range matches {
		found, err := filesIn(match, wanted)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	slices.SortFunc(files, func(a, b Input) int { return natural.Compare(a.Location, b.Location) })
	return files, nil
}

// glob keeps the root out of the pattern, since its name may hold brackets.
func glob(root, pattern string) []string {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	if !filepath.IsAbs(base) {
		base = filepath.Join(root, base)
	}
	matches, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithNoFollow()) // A bad pattern matches nothing.
	for i, match := range matches {
		matches[i] = filepath.Join(base, match)
	}
	return matches
}

// preferWanted stops a glob such as queries/** from matching the generated code beside the
// queries. If no file has a wanted name, as with some rotated logs, it keeps all the matches.
func preferWanted(matches []string, wanted func(string) bool) []string {
	if !slices.ContainsFunc(matches, func(match string) bool { return wanted(filepath.Base(match)) }) {
		return matches
	}
	return slices.DeleteFunc(matches, func(match string) bool {
		info, err := os.Stat(match)
		name := filepath.Base(match)
		return strings.HasPrefix(name, ".") || err == nil && !info.IsDir() && !wanted(name)
	})
}

// filesIn returns a file itself, or the wanted files below a folder that are not hidden.
func filesIn(location string, wanted func(string) bool) ([]Input, error) {
	if info, err := os.Stat(location); err != nil || !info.IsDir() {
		return []Input{{Location: location}}, err
	}
	var files []Input
	err := fs.WalkDir(os.DirFS(location), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", location, err)
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && wanted(entry.Name()) {
			files = append(files, Input{Location: filepath.Join(location, path), InFolder: true})
		}
		return nil
	})
	return files, err
}

func shown(root, path, location string) string {
	if location == "-" {
		return "stdin"
	}
	if filepath.IsAbs(location) {
		root, _ = filepath.Abs(root)
	}
	relative, err := filepath.Rel(filepath.Clean(root), location)
	if err == nil && (filepath.IsLocal(relative) || !filepath.IsAbs(path)) {
		location = relative
	}
	return filepath.ToSlash(location)
}
