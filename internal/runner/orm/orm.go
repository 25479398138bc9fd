// Package orm writes migrations in the form that an application framework expects, and says what its models must
// declare so that its next comparison with the database finds nothing to undo.
package orm

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-wordwrap"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

// Folder is a folder of migrations in its project.
type Folder struct {
	// Path is where the folder is on disk, with slashes.
	Path string
	// Names holds every file below the folder.
	Names []string
	Files fs.FS
	// Project holds the application's models and settings.
	Project fs.FS
}

// File is a file to add to the folder, or to change.
type File struct {
	// Name is the path within the folder, with slashes.
	Name string `json:"name"`
	Text string `json:"text"`
	// Replaces is the present text of a file that lists the migrations, such as atlas.sum. No other file is changed.
	Replaces string `json:"replaces,omitempty"`
}

// Declaration is a change that the user must make to the application's code.
type Declaration struct {
	// Instruction says where Code goes. Without code, it stands by itself.
	Instruction, Code string
}

// Writer adds to one folder.
type Writer interface {
	// Declare says what keeps the framework from undoing a change.
	Declare(pack.Change) []Declaration
	// Add returns the files of the next migration. A framework that does not sort by version may ignore that.
	Add(m pack.Migration, version string) ([]File, error)
	// Lists returns the files that list the migrations added so far. They are written last.
	Lists() []File
}

// Opener reads a folder, and adds its framework's rules to those given.
type Opener func(folder Folder, rules *pack.Rules, now time.Time) (Writer, error)

// None is the Writer of a runner with no framework. Others embed it for what they do not need.
type None struct{}

// Declare implements Writer.
func (None) Declare(pack.Change) []Declaration { return nil }

// Add implements Writer.
func (None) Add(pack.Migration, string) ([]File, error) { return nil, nil }

// Lists implements Writer.
func (None) Lists() []File { return nil }

// Lines lays declarations out after a blank line, with each instruction once above all its code.
func Lines(declarations []Declaration) []string {
	var instructions []string
	code := map[string][]string{}
	for _, d := range declarations {
		if instructions = lists.With(instructions, d.Instruction); d.Code != "" {
			code[d.Instruction] = lists.With(code[d.Instruction], indent+d.Code)
		}
	}
	if instructions == nil {
		return nil
	}
	const width = 100
	lines := []string{""}
	for _, instruction := range instructions {
		lines = slices.Concat(lines, strings.Split(wordwrap.WrapString(instruction, width), "\n"), code[instruction])
	}
	return lines
}

// text returns a file's text, or "" if it cannot be read.
func text(files fs.FS, name string) string {
	data, _ := fs.ReadFile(files, name)
	file, _ := sqltext.Decode(name, data)
	return strings.ReplaceAll(file.Text, "\r\n", "\n")
}

// IsForeign reports whether a folder of a project holds installed packages or a tool's own files.
func IsForeign(files fs.FS, dir string) bool {
	base := path.Base(dir)
	if dir == "." {
		return false
	}
	if strings.HasPrefix(base, ".") || slices.Contains([]string{"node_modules", "site-packages", "__pycache__"}, base) {
		return true
	}
	_, err := fs.Stat(files, path.Join(dir, "pyvenv.cfg"))
	return err == nil
}

// sources returns the text of each of the project's own files that is wanted.
func (f Folder) sources(wanted func(name string) bool) []string {
	var texts []string
	// A folder that cannot be listed holds no models.
	_ = fs.WalkDir(f.Project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir() && (IsForeign(f.Project, name) || slices.Contains(builtFolders, entry.Name())):
			return fs.SkipDir
		case !entry.IsDir() && wanted(name):
			texts = append(texts, text(f.Project, name))
		}
		return nil
	})
	return texts
}

var builtFolders = []string{"dist", "build", "vendor"}

// isPublic holds for a table that a framework finds by its bare name.
func isPublic(name catalog.Name) bool { return name.Schema == "public" }

// shown names a table as its models do.
func shown(name catalog.Name) string {
	if isPublic(name) {
		return name.Name
	}
	return name.String()
}

// camel joins the words of a name, each with a capital or in the spelling that acronyms gives it.
func camel(name string, acronyms map[string]string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		if acronym, ok := acronyms[word]; ok {
			words[i] = acronym
		} else if word != "" && word[0] >= 'a' && word[0] <= 'z' {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// lowerCamel is the usual name of a column's property in TypeScript.
func lowerCamel(column string) string {
	first, rest, _ := strings.Cut(column, "_")
	return first + camel(rest, nil)
}

func removals(c pack.Change, place string) []Declaration {
	var declarations []Declaration
	for _, name := range c.Dropped() {
		instruction := "Remove the index " + name.Name + " from " + place + " " + shown(c.Table) + ", if it is there."
		declarations = append(declarations, Declaration{Instruction: instruction})
	}
	return declarations
}
