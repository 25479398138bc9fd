package stats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
)

// whole is 1, with room for the rounding in pg_stats.
const whole = 1.001

// document is the form of stats.json.
type document struct {
	Tables []namedTable `json:"tables"`
}

type namedTable struct {
	// Schema is "public" when left out.
	Schema string `json:"schema"`
	Name   string `json:"name"`
	Table
}

// Read reads a file that "schemagen capture" wrote. An empty path gives no statistics.
func Read(path string) (Stats, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := sqltext.Decode(path, data)
	if err != nil {
		return nil, err
	}
	all, err := parse(file.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return all, nil
}

func parse(text string) (Stats, error) {
	var doc document
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&doc); err != nil {
		return nil, fmt.Errorf("not a statistics file of schemagen capture: %w", err)
	}
	if decoder.More() {
		return nil, errors.New(`the text after its end would be lost: put all tables into one "tables" list`)
	}
	all := Stats{}
	for _, table := range doc.Tables {
		name := catalog.Name{Schema: cmp.Or(table.Schema, "public"), Name: table.Name}
		if _, repeated := all[name]; repeated {
			return nil, fmt.Errorf("%s: listed twice", name)
		}
		if err := table.settle(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all[name] = table.Table
	}
	return all, nil
}

// settle checks figures that may be written by hand, and takes a distinct count as pg_stats gives it.
func (t Table) settle() error {
	if t.Rows < 0 || t.Bytes < 0 {
		return errors.New("rows and bytes cannot be negative: leave out a table that has not been analysed")
	}
	if a := t.Activity; a != nil {
		if min(a.Days, a.Inserts, a.Updates, a.HOTUpdates, a.Deletes, a.SeqScans, a.SeqRows) < 0 {
			return errors.New("activity: a counter cannot be negative")
		}
		a.HOTUpdates = min(a.HOTUpdates, a.Updates)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Indexes)) {
		if index := t.Indexes[name]; index.Bytes < 0 || index.Scans < 0 {
			return fmt.Errorf("index %s: bytes and scans cannot be negative", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Columns)) {
		column := t.Columns[name]
		if err := column.check(); err != nil {
			return fmt.Errorf("column %s: %w", name, err)
		}
		if column.Distinct < 0 {
			column.Distinct *= -t.Rows
		}
		slices.Sort(column.Frequencies)
		slices.Reverse(column.Frequencies)
		t.Columns[name] = column
	}
	return nil
}

func (c Column) check() error {
	if c.Width < 0 || c.Distinct < -1 || c.NullFraction < 0 || c.NullFraction > 1 || math.Abs(c.Correlation) > whole {
		return errors.New("width must be at least 0, distinct at least -1, null_fraction from 0 to 1, " +
			"and correlation from -1 to 1")
	}
	if c.CommonValues < 0 || c.CommonShare < 0 || c.CommonShare > whole {
		return errors.New("common_values must be at least 0, and common_share from 0 to 1")
	}
	sum := 0.0
	for _, share := range c.Frequencies {
		if sum += share; share < 0 || sum > whole {
			return errors.New("frequencies are shares of the rows, and must add up to at most 1")
		}
	}
	return nil
}

// MarshalJSON writes the form that Read reads, with the tables in order.
func (s Stats) MarshalJSON() ([]byte, error) {
	doc := document{Tables: []namedTable{}}
	for name, table := range s {
		doc.Tables = append(doc.Tables, namedTable{Schema: name.Schema, Name: name.Name, Table: table})
	}
	slices.SortFunc(doc.Tables, func(a, b namedTable) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	return json.Marshal(doc)
}
