package runner

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"schemagen/analyzer/overlap"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner/orm"
)

// History is the DDL that builds the schema, in the order of its replay.
type History struct {
	// Files have their down sections blanked.
	Files   []sqltext.File
	Skipped []sqltext.Skipped
	// Late holds the paths of the files that would run after a new migration.
	Late map[string]bool
	// IndexNameLength is the longest name that the output folder's framework can declare; 0 for no limit.
	IndexNameLength int
}

// part is a sequence of entries that come from one folder or path.
type part struct {
	entries []entry
	kind    partKind
}

// partKind orders parts by how much they look like a history. Those of the lowest kind
// present may be a dump of the others.
type partKind int

const (
	schemaFiles partKind = iota
	numberedFiles
	runnerFolder
)

type reader struct {
	root string
	// output is the folder that generate writes to; nil without one.
	output *Folder
	parts  []part
	seen   map[string]bool
	// onSupabase is set once a folder of Supabase's has been read.
	onSupabase bool
	// code is a folder of migrations that are programs. hasSQL is set once anything else has been read.
	code   *Folder
	hasSQL bool
}

// GetDump says how to get a schema that only the database has as SQL.
const GetDump = "run `schemagen init --database-url URL`, or give the output of `pg_dump --schema-only` as the schema"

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
	if r.code != nil && !r.hasSQL {
		return History{}, fmt.Errorf("%s: the migrations of %s are code, which does not show the schema; %s",
			r.code.Dir, cmp.Or(r.code.shown, r.code.Runner).Name, GetDump)
	}
	history := r.history()
	if r.output != nil && r.output.Runner == django {
		history.IndexNameLength = orm.DjangoNameLength
	}
	history.Files = append(standIns(history.Files, r.onSupabase), history.Files...)
	if r.output != nil {
		for _, e := range r.output.unread() {
			if !r.seen[resolve(root, e.file.Path)] {
				history.Skipped = append(history.Skipped, e.skipped())
			}
		}
	}
	return history, nil
}

func (r *reader) addPath(name string) error {
	if info, err := os.Stat(resolve(r.root, name)); err == nil && info.IsDir() {
		if folder := r.migrationFolder(name); folder != nil && !slices.ContainsFunc(folder.names, folder.isLoose) {
			return r.addFolder(folder, nil)
		}
	}
	files, err := sqltext.Load(r.root, []string{name})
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
func (r *reader) addFiles(files []sqltext.File) error {
	paths := make([]string, len(files))
	matched := map[string]bool{}
	for i, file := range files {
		paths[i], matched[resolve(r.root, file.Path)] = file.Path, true
	}
	var folders []*Folder
	byDir := map[string]*Folder{}
	for _, file := range files {
		dir := path.Dir(strings.TrimSuffix(file.Path, "/migration.sql"))
		folder, known := byDir[dir]
		if !known {
			folder = r.migrationFolder(dir)
			if byDir[dir] = folder; folder != nil {
				folders = append(folders, folder)
			}
		}
		if folder == nil && !neverUp(file.Path, paths) || folder != nil && folder.isLoose(path.Base(file.Path)) {
			r.addLoose(upPart(file))
		}
	}
	for _, folder := range folders {
		if err := r.addFolder(folder, matched); err != nil {
			return err
		}
	}
	return nil
}

// addLoose adds a file that belongs to no runner. Consecutive numbered files make one part.
func (r *reader) addLoose(file sqltext.File) {
	p := part{entries: []entry{{file: file}}}
	if plain.file.MatchString(path.Base(file.Path)) {
		p.kind = numberedFiles
	}
	r.add(p)
	if n := len(r.parts); n > 1 && r.parts[n-2].kind == numberedFiles && r.parts[n-1].kind == numberedFiles {
		r.parts[n-2].entries = append(r.parts[n-2].entries, r.parts[n-1].entries...)
		r.parts = r.parts[:n-1]
	}
}

// migrationFolder opens dir if it is the output folder or belongs to a runner, and returns nil otherwise.
func (r *reader) migrationFolder(dir string) *Folder {
	if r.output != nil && r.output.path == resolve(r.root, dir) {
		return r.output
	}
	if found := Discover(r.root, []string{dir}, ""); len(found) > 0 {
		return found[0]
	}
	return nil
}

// addFolder adds a folder's migrations: all of them, or those in only.
func (r *reader) addFolder(folder *Folder, only map[string]bool) error {
	entries, err := folder.replay()
	if folder.HoldsCode() {
		r.code = folder
	}
	r.onSupabase = r.onSupabase || folder.Runner == supabase
	if only == nil || folder == r.output {
		r.seen[folder.path] = true
	} else {
		entries = slices.DeleteFunc(entries, func(e entry) bool {
			return e.gap == "" && !only[resolve(r.root, e.file.Path)]
		})
	}
	r.add(part{entries: entries, kind: runnerFolder})
	return err
}

func (r *reader) add(p part) {
	base := resolve(r.root, ".")
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
		key := resolve(base, e.file.Path)
		repeated := r.seen[key]
		r.seen[key], r.hasSQL = true, r.hasSQL || e.folder == nil || !e.folder.HoldsCode()
		return repeated
	})
	if len(p.entries) > 0 {
		r.parts = append(r.parts, p)
	}
}

func (r *reader) history() History {
	dumpKind := numberedFiles
	for _, p := range r.parts {
		dumpKind = min(dumpKind, p.kind)
	}
	var dump []sqltext.File
	for _, p := range r.parts {
		if p.kind == dumpKind {
			dump = append(dump, p.files()...)
		}
	}
	var beforeDump, inPlace, afterDump []entry
	trimmed := false
	for _, p := range r.parts {
		if p.kind > dumpKind && len(dump) > 0 {
			if pending := overlap.Pending(dump, p.files()); len(pending) < len(p.entries) {
				var reflected part
				for i, e := range p.entries {
					if _, isPending := slices.BinarySearch(pending, i); isPending {
						afterDump = append(afterDump, e)
					} else {
						reflected.entries = append(reflected.entries, e)
					}
				}
				if remainder, isSketch := reflected.remainderOf(dump); isSketch {
					beforeDump, dump, trimmed = append(beforeDump, reflected.entries...), remainder, true
				}
				continue
			}
		}
		inPlace = append(inPlace, p.entries...)
	}
	if trimmed {
		inPlace = r.withDump(inPlace, dumpKind, dump)
	}
	h := History{Late: r.late(inPlace)}
	for _, e := range slices.Concat(beforeDump, inPlace, afterDump) {
		if e.gap != "" {
			h.Skipped = append(h.Skipped, e.skipped())
		} else {
			h.Files = append(h.Files, e.file)
		}
	}
	return h
}

// remainderOf is overlap.Remainder. A history with gaps is never trusted over the schema files.
func (p part) remainderOf(dump []sqltext.File) ([]sqltext.File, bool) {
	if slices.ContainsFunc(p.entries, func(e entry) bool { return e.gap != "" }) {
		return nil, false
	}
	return overlap.Remainder(dump, p.files())
}

// withDump replaces the text of each schema file among the entries with its trimmed version.
func (r *reader) withDump(entries []entry, dumpKind partKind, dump []sqltext.File) []entry {
	texts := map[string]string{}
	for _, p := range r.parts {
		for _, e := range p.entries {
			if p.kind == dumpKind {
				texts[e.file.Path] = ""
			}
		}
	}
	for _, file := range dump {
		texts[file.Path] = file.Text
	}
	for i, e := range entries {
		if text, ok := texts[e.file.Path]; ok {
			entries[i].file.Text = text
		}
	}
	return entries
}

func (p part) files() []sqltext.File {
	files := make([]sqltext.File, len(p.entries))
	for i, e := range p.entries {
		files[i] = e.file
	}
	return files
}
