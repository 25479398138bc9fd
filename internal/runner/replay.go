package runner

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner/pack"
)

// entry is one file of the history, or a gap where a file could not be replayed.
type entry struct {
	file sqltext.File
	gap  string
	// folder is nil for a file that belongs to no runner.
	folder     *Folder
	repeatable bool
}

func (e entry) skipped() sqltext.Skipped {
	return sqltext.Skipped{Position: sqltext.Position{File: e.file.Path, Line: 1}, Reason: e.gap}
}

// replay gives what the runner would apply to an empty database, in its order.
func (f *Folder) replay() ([]entry, error) {
	var entries []entry
	language := cmp.Or(f.shown, f.Runner).language
	for _, m := range f.sinceBaseline() {
		if m.isCode() {
			entries = append(entries, f.gap(m.name, "a gap in the history: this migration is code, "+
				"so what it does to the schema is unknown; add a schema dump with --schema"))
			continue
		}
		file, err := f.read(m.name)
		if err != nil {
			return nil, err
		}
		if f.HoldsCode() {
			if language != nil && strings.Contains(file.Text, pack.Signature) {
				file.Text = language.UpSQL(file.Text)
				entries = append(entries, entry{file: file, folder: f})
			}
			continue
		}
		if f.shown == atlas && strings.Contains(file.Text, "-- atlas:checkpoint") {
			entries = nil
		}
		repeatable := f.shown == flyway && m.version == ""
		entries = append(entries, entry{file: upPart(file), folder: f, repeatable: repeatable})
	}
	return append(f.strays(), entries...), nil
}

func (f *Folder) gap(name, reason string) entry {
	return entry{file: sqltext.File{Path: path.Join(f.Dir, name)}, gap: reason, folder: f}
}

// sinceBaseline leaves out the versions that Flyway's latest B file stands for.
func (f *Folder) sinceBaseline() []migration {
	for i, baseline := range slices.Backward(f.migrations) {
		if f.shown == flyway && strings.HasPrefix(path.Base(baseline.name), "B") {
			return slices.DeleteFunc(slices.Clone(f.migrations[i:]), func(m migration) bool {
				return m != baseline && m.version != "" && compareVersions(m.version, baseline.version) == 0
			})
		}
	}
	return f.migrations
}

// strays reports SQL files that the runner would skip, and the journal of an interrupted generate.
func (f *Folder) strays() []entry {
	var entries []entry
	if slices.Contains(f.names, journal) {
		entries = append(entries,
			f.gap(journal, "generate has not written all its files; run it again to add the rest"))
	}
	for _, name := range f.names {
		if f.shown != nil && !f.HoldsCode() && path.Dir(name) == "." && path.Ext(name) == ".sql" &&
			!f.shown.file.MatchString(name) && !neverUp(name, f.names) {
			entries = append(entries, f.gap(name, "not read: "+f.shown.Name+" runs no file with such a name"))
		}
	}
	return entries
}

var definesTable = regexp.MustCompile(`(?im)^\s*(?:create|alter)\s+(?:unique\s+)?(?:table|index)\s`)

// unread reports the DDL that lies in a folder of no known runner, outside its numbered migrations.
func (f *Folder) unread() []entry {
	var entries []entry
	for _, name := range f.names {
		if path.Dir(name) != "." || f.HoldsCode() || !f.isLoose(name) {
			continue
		}
		if file, err := f.read(name); err == nil && definesTable.MatchString(file.Text) {
			entries = append(entries, f.gap(name, "not read: its name is not that of a migration for the "+
				f.Runner.Name+" runner; give it with --schema"))
		}
	}
	return entries
}

var (
	upMarker   = regexp.MustCompile(`(?i)^--\s*(?:(?:\+goose\s+|\+migrate\s+|migrate:)up\b|up migration\s*$)`)
	downMarker = regexp.MustCompile(`(?i)^--\s*(?:(?:\+goose\s+|\+migrate\s+|migrate:)down\b|down migration\s*$)`)
)

// upPart blanks a file's down sections, keeping its line numbers. A section's last statement
// needs no semicolon under some runners, so each down marker becomes one.
func upPart(file sqltext.File) sqltext.File {
	var text strings.Builder
	text.Grow(len(file.Text))
	up, down := false, false
	for line := range strings.Lines(withoutBlock(file.Text)) {
		switch {
		case !strings.HasPrefix(line, "--"):
		case upMarker.MatchString(line):
			up, down = true, false
		case up && downMarker.MatchString(line), strings.HasPrefix(line, ternDivider):
			up, down = false, true
			text.WriteByte(';')
		}
		if down {
			line = "\n"
		}
		text.WriteString(line)
	}
	file.Text = text.String()
	return file
}
