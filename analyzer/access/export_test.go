package access

import (
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// Outputs returns the name and inferred type of each result column, as in "tags _text".
func Outputs(schema *catalog.Catalog, q *Query) []string {
	b := &binder{shared: &shared{catalog: schema}}
	return tree.Map(b.statement(&scope{}, q.Node).outputs, func(output field) string {
		if output.typ.Array {
			return output.name + " _" + output.typ.Base
		}
		return output.name + " " + output.typ.Base
	})
}
