package stats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"schemagen/analyzer/schema"
	"schemagen/analyzer/source"
)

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
	file, err := source.Decode(path, data)
	if err != nil {
		return nil, err
	}
	var doc document
	decoder := json.NewDecoder(strings.NewReader(file.Text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&doc); err != nil {
		return nil, fmt.Errorf("%s: not a statistics file of schemagen capture: %w", path, err)
	}
	all := Stats{}
	for _, table := range doc.Tables {
		all[schema.Name{Schema: cmp.Or(table.Schema, "public"), Name: table.Name}] = table.Table
	}
	return all, nil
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
