package installed

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// bitmapVersion1 finds the functions X_survey, X_combine and X_spread. X_survey reads the source table, and no other
// but X_bitmaps and X_pending. The columns that it reads there have no labels.
func bitmapVersion1(schema *catalog.Catalog, _ []*catalog.Table) []Installation {
	var found []Installation
	for _, survey := range schema.Functions {
		prefix, named := strings.CutSuffix(survey.Name.Name, "_survey")
		name := catalog.Name{Schema: survey.Name.Schema, Name: prefix}
		has := func(suffix string) bool { return len(schema.Overloads(beside(name, suffix))) > 0 }
		if !named || !has("combine") || !has("spread") {
			continue
		}
		if table, columns := surveyed(schema, survey, name); table != nil {
			found = append(found,
				Installation{Pattern: "parallel-bitmap", Version: 1, Table: table, Name: name, Columns: columns})
		}
	}
	return found
}

// surveyed returns the source table and those of its columns that the first statement on it reads.
func surveyed(schema *catalog.Catalog, survey *catalog.Function, name catalog.Name) (*catalog.Table, []Column) {
	// Triggers follow a rename of the table, which the text of a function does not.
	for _, track := range schema.Overloads(beside(name, "track")) {
		if triggers := catalog.OfType[*catalog.Trigger](track.Users()); len(triggers) > 0 {
			return triggers[0].Table, nil
		}
	}
	isRelation := func(node *pg.Node) bool { return node.GetRangeVar() != nil }
	for _, statement := range survey.Statements() {
		relations := tree.Collect(isRelation, statement.Node)
		if len(relations) == 0 {
			continue
		}
		table := schema.Table(catalog.RelationName(relations[0].GetRangeVar()))
		if table == nil {
			break
		}
		names := slices.DeleteFunc(lists.Map(tree.ColumnRefs(statement.Node), tree.ColumnName), func(name string) bool {
			return table.Column(name) == nil
		})
		return table, lists.Map(names, func(name string) Column { return Column{Name: name} })
	}
	return nil, nil
}
