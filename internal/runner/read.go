package runner

import (
	"os"
	"path"
	"slices"
	"strings"

	"schemagen/analyzer/overlap"
	"schemagen/analyzer/source"
)

// History is the DDL that builds the schema, in the order of its replay.
type History struct {
	// Files have their down sections blanked.
	Files   []source.File
	Skipped []source.Skipped
}

// part is a run of entries from one place.
type part struct {
	entries []entry
	// migrations tells a runner's folder from schema files, which may be a dump of it.
	migrations bool
}

type reader struct {
	root string
	// output is the folder that generate writes to; nil without one.
	output *Folder
	parts  []part
	seen   map[string]bool
}

// Read gathers schema files and migration folders, then the output folder dir. A file named
// twice is read once, and migrations that a schema file already reflects are left out.
func Read(root string, paths []string, dir, runnerName string) (History, error) {
	r := &reader{root: root, seen: map[string]bool{}}
	_, err := named(runnerName)
	if err == nil && dir != "" {
		r.output, err = Open(root, dir, runnerName)
	}
	if err != nil {
		return History{}, err
	}
	for _, name := range paths {
		if err := r.addPath(name); err != nil {
			return History{}, err
		}
	}
	if r.output != nil && !r.seen[r.output.path] {
		if err := r.addFolder(r.output, nil); err != nil {
			return History{}, err
		}
	}
	return r.history(), nil
}

func (r *reader) addPath(name string) error {
	if info, err := os.Stat(resolve(r.root, name)); err == nil && info.IsDir() {
		folder, err := r.migrationFolder(name)
		if err != nil {
			return err
		}
		if folder != nil && (folder.Recognised() || !slices.ContainsFunc(folder.names, folder.isLoose)) {
			return r.addFolder(folder, nil)
		}
	}
	files, err := source.Load(r.root, []string{name})
	if err != nil {
		return err
	}
	if len(files) == 1 {
		r.add(part{entries: []entry{{file: upPart(files[0])}}})
		return nil
	}
	return r.addFiles(files)
}

// addFiles adds the matches of a glob or the files below a plain folder: first those that
// stand alone, then each runner's, in that runner's order.
func (r *reader) addFiles(files []source.File) error {
	var loose part
	var folders []*Folder
	byDir := map[string]*Folder{}
	matched := map[string]bool{}
	for _, file := range files {
		dir := path.Dir(strings.TrimSuffix(file.Path, "/migration.sql"))
		folder, known := byDir[dir]
		if !known {
			var err error
			if folder, err = r.migrationFolder(dir); err != nil {
				return err
			}
			if byDir[dir] = folder; folder != nil {
				folders = append(folders, folder)
			}
		}
		matched[resolve(r.root, file.Path)] = true
		if folder == nil && !notUp.MatchString(file.Path) || folder != nil && folder.isLoose(path.Base(file.Path)) {
			loose.entries = append(loose.entries, entry{file: upPart(file)})
		}
	}
	r.add(loose)
	for _, folder := range folders {
		if err := r.addFolder(folder, matched); err != nil {
			return err
		}
	}
	return nil
}

// migrationFolder opens dir if it is the output folder or shows a runner, and gives nil otherwise.
func (r *reader) migrationFolder(dir string) (*Folder, error) {
	if r.output != nil && r.output.path == resolve(r.root, dir) {
		return r.output, nil
	}
	folder, err := Open(r.root, dir, "")
	if err != nil || !folder.Recognised() {
		return nil, err
	}
	return folder, nil
}

// addFolder adds a folder's migrations: all of them, or those in only.
func (r *reader) addFolder(folder *Folder, only map[string]bool) error {
	entries, err := folder.replay()
	if only == nil || folder == r.output {
		r.seen[folder.path] = true
	} else {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.gap == "" && !only[resolve(r.root, e.file.Path)] })
	}
	r.add(part{entries: entries, migrations: true})
	return err
}

func (r *reader) add(p part) {
	base := resolve(r.root, ".")
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
		key := resolve(base, e.file.Path)
		repeated := r.seen[key]
		r.seen[key] = true
		return repeated
	})
	if len(p.entries) > 0 {
		r.parts = append(r.parts, p)
	}
}

func (r *reader) history() History {
	var dump []source.File
	for _, p := range r.parts {
		if !p.migrations {
			dump = append(dump, p.files()...)
		}
	}
	var inPlace, afterDump []entry
	for _, p := range r.parts {
		if p.migrations && len(dump) > 0 {
			if pending := overlap.Pending(dump, p.files()); len(pending) < len(p.entries) {
				for _, i := range pending {
					afterDump = append(afterDump, p.entries[i])
				}
				continue
			}
		}
		inPlace = append(inPlace, p.entries...)
	}
	var h History
	for _, e := range slices.Concat(inPlace, afterDump) {
		if e.gap != "" {
			h.Skipped = append(h.Skipped, source.Skipped{Position: source.Position{File: e.file.Path, Line: 1}, Reason: e.gap})
		} else {
			h.Files = append(h.Files, e.file)
		}
	}
	return h
}

func (p part) files() []source.File {
	files := make([]source.File, len(p.entries))
	for i, e := range p.entries {
		files[i] = e.file
	}
	return files
}

// isLoose holds for a schema file that shares a plain folder with numbered migrations.
func (f *Folder) isLoose(name string) bool {
	return !f.Recognised() && strings.EqualFold(path.Ext(name), ".sql") && !f.Runner.file.MatchString(name) && !notUp.MatchString(name)
}
