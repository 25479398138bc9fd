package lock

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

// OfQuery is a statement's fingerprint. Comments, layout and letter case do not change it.
func OfQuery(sql string) string { return fingerprint(sqltext.Spelling(sql)) }

// OfTable is a table's fingerprint. It leaves out the indexes, so that it stays the same once the plan is merged.
func OfTable(table *catalog.Table) string {
	columns := lists.Map(table.Columns, func(c *catalog.Column) string {
		return fmt.Sprintf("%q %s %t %t", c.Name, c.Type.Base, c.Type.Array, c.NotNull)
	})
	slices.Sort(columns)
	return fingerprint(fmt.Sprint(columns))
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:5])
}
