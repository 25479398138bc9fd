// Package lock reads and writes schemagen.lock, which holds the choices that were made by measurement.
// It has no value from any row or call.
package lock

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// FileName is the lock's name. It stands beside the settings.
const FileName = "schemagen.lock"

// Version is that of the file's format.
const Version = 1

const header = "# Written by `schemagen tune`, and read by `plan` and `generate`. Commit it.\n"

// Lock says which fixes the plan is to have for some queries. It has no others for them.
type Lock struct {
	Version int `yaml:"version"`
	// Basis says what the rows were: the user's own, or made up from statistics or from assumptions.
	Basis pattern.Basis `yaml:"basis"`
	// Allow is the setting at the time. Findings that it held were not tried.
	Allow []string `yaml:"allow,omitempty,flow"`
	// Tables holds each table's fingerprint.
	Tables   map[string]string `yaml:"tables"`
	Queries  []Query           `yaml:"queries"`
	Indexes  []Index           `yaml:"indexes,omitempty"`
	Findings []Finding         `yaml:"findings,omitempty"`
	Counts   []Count           `yaml:"counts,omitempty"`

	// Proven, unless nil, holds by id the only findings with steps that may be written, whatever they serve.
	Proven map[string]Proof `yaml:"-"`
}

// Proof is what verify measured of a finding.
type Proof struct {
	Basis   pattern.Basis
	Speedup float64
}

// Query is a statement whose fixes are settled.
type Query struct {
	// Name is the query's, or else its file's.
	Name        string `yaml:"name"`
	Fingerprint string `yaml:"fingerprint"`
	// Speedup is its work before, over its work after; 0 if it was not measured.
	Speedup float64 `yaml:"speedup,omitempty"`
	// Rewrites are the findings that change its text, and Rewritten is the fingerprint of the result.
	Rewrites  []string `yaml:"rewrites,omitempty,flow"`
	Rewritten string   `yaml:"rewritten,omitempty"`
	// ReliesOn holds the indexes of the schema that its measured plan uses.
	ReliesOn []string `yaml:"relies-on,omitempty,flow"`
}

// Index is an index to build. It is stored whole, since no pattern may think of it without the data.
type Index struct {
	Table   string   `yaml:"table"`
	Method  string   `yaml:"using,omitempty"`
	Keys    []Key    `yaml:"keys,flow"`
	Include []string `yaml:"include,omitempty,flow"`
	Where   string   `yaml:"where,omitempty"`
	// Extensions are those to install first.
	Extensions []string         `yaml:"extensions,omitempty,flow"`
	Pattern    string           `yaml:"pattern"`
	Hazards    []pattern.Hazard `yaml:"hazards,omitempty,flow"`
	// Serves holds the fingerprints of the queries that use it.
	Serves []string `yaml:"serves,flow"`
	// Size and Speedup are empty if it is the untuned plan's, and could not be measured.
	Size    string  `yaml:"size,omitempty"`
	Speedup float64 `yaml:"speedup,omitempty"`
}

// Key is templates.IndexKey as the file spells it.
type Key struct {
	Column     string `yaml:"column,omitempty"`
	Expression string `yaml:"expression,omitempty"`
	Collation  string `yaml:"collation,omitempty"`
	Opclass    string `yaml:"opclass,omitempty"`
	Descending bool   `yaml:"descending,omitempty"`
	NullsFirst bool   `yaml:"nulls-first,omitempty"`
	Hash       bool   `yaml:"-"`
}

// Spec returns the index without its name and table.
func (x Index) Spec() templates.Index {
	keys := lists.Map(x.Keys, func(key Key) templates.IndexKey { return templates.IndexKey(key) })
	return templates.Index{Method: x.Method, Keys: keys, Include: x.Include, Predicate: x.Where}
}

// Finding is a pattern's finding to keep.
type Finding struct {
	ID    string `yaml:"id"`
	Title string `yaml:"title,omitempty"`
	// Speedup is 0 if it was not measured.
	Speedup float64 `yaml:"speedup,omitempty"`
}

// Count is the true number of a column's distinct values, which ANALYZE misjudges.
type Count struct {
	Table    string `yaml:"table"`
	Column   string `yaml:"column"`
	Rows     int64  `yaml:"rows"`
	Distinct int64  `yaml:"distinct"`
	// Typical is how many rows the median value has.
	Typical int64 `yaml:"typical"`
}

// Read returns the lock in a folder, or nil if there is none.
func Read(folder string) (*Lock, error) {
	data, err := os.ReadFile(filepath.Join(folder, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil //nolint:nilnil // Most projects have none.
	}
	if err != nil {
		return nil, err
	}
	file, err := sqltext.Decode(FileName, data)
	if err != nil {
		return nil, err
	}
	var l Lock
	decoder := yaml.NewDecoder(strings.NewReader(file.Text))
	decoder.KnownFields(true)
	err = decoder.Decode(&l)
	switch {
	case l.Version > Version:
		return nil, fmt.Errorf("%s has version %d: upgrade schemagen, or run tune again", FileName, l.Version)
	case err != nil:
		return nil, damaged(err)
	case l.Version < 1:
		return nil, damaged(errors.New("it has no version"))
	}
	for _, index := range l.Indexes {
		if len(index.Keys) == 0 {
			return nil, damaged(fmt.Errorf("an index of %s has no keys", index.Table))
		}
	}
	return &l, nil
}

func damaged(cause error) error {
	words := strings.Fields(strings.NewReplacer("yaml:", "", "unmarshal errors:", "").Replace(cause.Error()))
	return fmt.Errorf("%s: %s; run `schemagen tune` again, or delete the file", FileName, strings.Join(words, " "))
}

// Sort puts the indexes and findings in an order that does not depend on the search, so that a diff shows only changes.
func (l *Lock) Sort() {
	key := func(x Index) string { return fmt.Sprint(x.Table, "\x00", x.Spec()) }
	slices.SortFunc(l.Indexes, func(a, b Index) int { return strings.Compare(key(a), key(b)) })
	slices.SortFunc(l.Findings, func(a, b Finding) int { return strings.Compare(a.ID, b.ID) })
}

// Write replaces the lock in a folder, whole or not at all.
func (l *Lock) Write(folder string) error {
	text := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(l), encoder.Close()); err != nil {
		return err
	}
	path := filepath.Join(folder, FileName)
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(draft)
	if err := os.WriteFile(draft, text.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
