package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/trigger"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// Keeper is a user's own trigger that copies each new row's time into one row for its entity.
type Keeper struct {
	Trigger *catalog.Trigger
	// Target holds the entities' rows.
	Target *catalog.Table
	// Guarded is set where it compares times before it overwrites one.
	Guarded bool
	// Events are those on which any of the table's triggers turns to Target.
	Events []string
}

// Keepers returns a table's triggers of that kind.
func Keepers(schema *catalog.Catalog, table *catalog.Table) []Keeper {
	var keepers []Keeper
	for _, t := range table.Triggers {
		if !slices.Contains(t.Events, "insert") || t.Firing == "disabled" {
			continue
		}
		body := trigger.Function(schema, t).Body
		for _, statement := range writesIn(body) {
			w := overwriteOf(schema, statement)
			if times := w.timesCopied(table, t); len(times) > 0 {
				keepers = append(keepers, Keeper{
					Trigger: t, Target: w.target, Guarded: compares(sqltext.Tokens(body), times), Events: eventsFor(schema, table, w.target),
				})
				break
			}
		}
	}
	return keepers
}

// writesIn parses the INSERT and UPDATE statements of a PL/pgSQL body.
func writesIn(body string) []*pg.Node {
	var statements []*pg.Node
	start := -1
	for _, token := range sqltext.Tokens(body) {
		switch {
		case start < 0 && token.Is("insert", "update"):
			start = token.Start
		case start >= 0 && token.Is(";", "returning"):
			if node, err := tree.Parse(body[start:token.Start]); err == nil {
				statements = append(statements, node)
			}
			start = -1
		}
	}
	return statements
}

// overwrite is an UPDATE, or an INSERT that updates on conflict.
type overwrite struct {
	statement *pg.Node
	target    *catalog.Table
	sets      []*pg.Node
	// key lists the names by which it finds the row.
	key []string
}

func overwriteOf(schema *catalog.Catalog, statement *pg.Node) overwrite {
	update, insert := statement.GetUpdateStmt(), statement.GetInsertStmt()
	w, name := overwrite{statement: statement, sets: update.GetTargetList()}, update.GetRelation()
	for _, ref := range tree.ColumnRefs(update.GetWhereClause()) {
		if name := tree.RefName(ref); name[0] == "new" {
			w.key = append(w.key, tree.ColumnName(ref))
		}
	}
	if insert != nil {
		w.sets, name = insert.GetOnConflictClause().GetTargetList(), insert.Relation
		for _, element := range insert.GetOnConflictClause().GetInfer().GetIndexElems() {
			w.key = append(w.key, element.GetIndexElem().Name)
		}
	}
	w.target = schema.Table(catalog.Name{Schema: name.GetSchemaname(), Name: name.GetRelname()})
	return w
}

// timesCopied returns the time columns, of both tables, if one is overwritten by the other.
func (w overwrite) timesCopied(table *catalog.Table, t *catalog.Trigger) []string {
	if w.target == nil || w.target == table || table.IsUnique(w.key...) {
		return nil
	}
	var set, read []string
	for _, target := range w.sets {
		if name := target.GetResTarget().Name; isTime(w.target.Column(name)) && hasColumns(target) {
			set = append(set, name)
		}
	}
	for _, ref := range tree.ColumnRefs(w.statement) {
		if name := tree.RefName(ref); (name[0] == "new" || t.NewTable != "") && isTime(table.Column(tree.ColumnName(ref))) {
			read = append(read, tree.ColumnName(ref))
		}
	}
	if len(set) == 0 || len(read) == 0 {
		return nil
	}
	return append(set, read...)
}

func isTime(column *catalog.Column) bool { return column.IsTime() || column.IsEpoch() }

// compares reports whether one of the columns stands next to <, > or GREATEST.
func compares(tokens []sqltext.Token, columns []string) bool {
	for i, token := range tokens {
		unequal := token.Is("<") && i+1 < len(tokens) && tokens[i+1].Is(">") || token.Is(">") && i > 0 && tokens[i-1].Is("<")
		if token.Is("<", ">", "greatest") && !unequal && names(tokens[max(0, i-1):min(len(tokens), i+5)], columns...) {
			return true
		}
	}
	return false
}

func names(tokens []sqltext.Token, wanted ...string) bool {
	return slices.ContainsFunc(tokens, func(token sqltext.Token) bool { return token.IsName() && slices.Contains(wanted, token.Name()) })
}

func eventsFor(schema *catalog.Catalog, table, target *catalog.Table) []string {
	var events []string
	for _, t := range table.Triggers {
		if names(sqltext.Tokens(trigger.Function(schema, t).Body), target.Name.Name) {
			events = append(events, t.Events...)
		}
	}
	return events
}
