package source

import (
	"bytes"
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
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Input is a file that has been found and not read yet.
type Input struct {
	// Path is what reports show: relative to the root, unless an absolute path leads out of it.
	Path string
	// Location is where the file is; "-" is standard input.
	Location string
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
	files, errs := make([]File, len(inputs)), make([]error, len(inputs))
	inParallel(len(inputs), func(i int) { files[i], errs[i] = inputs[i].read() })
	return files, errors.Join(errs...)
}

// IsSQL reports whether a file's name says that it holds SQL.
func IsSQL(name string) bool {
	return slices.Contains([]string{".sql", ".pgsql", ".psql", ".ddl"}, strings.ToLower(filepath.Ext(name)))
}

func (in Input) read() (File, error) {
	read := os.ReadFile
	if in.Location == "-" {
		read = func(string) ([]byte, error) { return io.ReadAll(os.Stdin) }
	}
	data, err := read(in.Location)
	if err != nil {
		return File{}, err
	}
	return Decode(in.Path, data)
}

// Find lists each file that the paths name once: in the order of the paths, and within a
// folder or glob in natural order. From a folder it takes the files whose name is wanted.
func Find(root string, paths []string, wanted func(name string) bool) ([]Input, error) {
	var inputs []Input
	seen := map[string]bool{}
	for _, path := range paths {
		locations, err := expand(root, path, wanted)
		if err != nil {
			return nil, err
		}
		for _, location := range locations {
			if !seen[location] {
				seen[location] = true
				inputs = append(inputs, Input{Path: shown(root, location, filepath.IsAbs(path)), Location: location})
			}
		}
	}
	return inputs, nil
}

func expand(root, path string, wanted func(string) bool) ([]string, error) {
	if path == "-" {
		return []string{path}, nil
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
	}
	var files []string
	for _, match := range matches {
		found, err := filesIn(match, wanted)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	slices.SortFunc(files, natural.Compare)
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

// filesIn returns a file itself, or the wanted files below a folder that are not hidden.
func filesIn(location string, wanted func(string) bool) ([]string, error) {
	if info, err := os.Stat(location); err != nil || !info.IsDir() {
		return []string{location}, err
	}
	var files []string
	err := fs.WalkDir(os.DirFS(location), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", location, err)
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && wanted(entry.Name()) {
			files = append(files, filepath.Join(location, path))
		}
		return nil
	})
	return files, err
}

func shown(root, location string, givenAbsolute bool) string {
	if location == "-" {
		return "stdin"
	}
	absoluteRoot, _ := filepath.Abs(root)
	absolute, _ := filepath.Abs(location)
	if relative, err := filepath.Rel(absoluteRoot, absolute); err == nil && (!givenAbsolute || filepath.IsLocal(relative)) {
		location = relative
	}
	return filepath.ToSlash(location)
}

// Decoder turns UTF-8, or UTF-16 with a byte order mark, into UTF-8 without one.
func Decoder() transform.Transformer {
	return unicode.BOMOverride(unicode.UTF8.NewDecoder())
}

// Decode turns a file's bytes into text with \n line ends.
func Decode(path string, data []byte) (File, error) {
	data, _, err := transform.Bytes(Decoder(), data)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return File{}, NotText(path)
	}
	return File{Path: path, Text: lineEnds.Replace(string(data))}, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// NotText is the error for a file that holds NUL bytes.
func NotText(path string) error {
	return fmt.Errorf("%s: not a text file: save it as UTF-8 (for a pg_dump archive, use pg_restore --schema-only --file)", path)
}
