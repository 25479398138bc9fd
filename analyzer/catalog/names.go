package catalog

import (
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/quote"
)

// maxColumns is the server's own limit.
const maxColumns = 1600

// implicitName joins a table, its columns and a label as the server does: the longer of
// the first two gives way until the whole fits.
func implicitName(table string, columns []string, label string) string {
	middle := strings.Join(columns, "_")
	room := quote.MaxNameBytes - len(label) - 1
	if middle == "" {
		return quote.Clip(table, room) + "_" + label
	}
	room--
	forTable := min(len(table), max(room-len(middle), (room+1)/2))
	return quote.Clip(table, forTable) + "_" + quote.Clip(middle, room-forTable) + "_" + label
}

// chooseName numbers an implicit name's label until it is free in the table's schema.
func chooseName(table Name, columns []string, label string, taken func(Name) bool) string {
	name := implicitName(table.Name, columns, label)
	for n := 1; taken(Name{table.Schema, name}); n++ {
		name = implicitName(table.Name, columns, label+strconv.Itoa(n))
	}
	return name
}

func (c *Catalog) constraintExists(name Name) bool { return len(c.constraints[name]) > 0 }

// distinctNames numbers the repeats among the names of an index's columns.
func distinctNames(names []string) []string {
	for i, name := range names {
		for n := 1; slices.Contains(names[:i], names[i]); n++ {
			number := strconv.Itoa(n)
			names[i] = quote.Clip(name, quote.MaxNameBytes-len(number)) + number
		}
	}
	return names
}
