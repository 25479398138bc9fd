// Package partitioning reads from a query what bears on partitioning its table by time:
// whether it is a purge by age, and what it relies on that partitions would take away.
package partitioning

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// Purge is a statement that deletes a table's rows by age and by nothing else, at once or in batches.
type Purge struct {
	Query *access.Query
	Table *catalog.Table
	// Column is a time, or a number that stands for one.
	Column string
	// AgeSeconds is how long rows are kept; 0 when the text does not say.
	AgeSeconds float64
	// Inclusive is set when rows dated exactly at the cutoff go too.
	Inclusive bool
	// Cutoff is the SQL that the column is compared with. It is empty unless the statement
	// deletes all that is older, and the value can be computed apart from it.
	Cutoff string
	// Untyped is set for a bare parameter or string, which takes the column's type.
	Untyped bool
	// Unit is the month or other unit that date_trunc rounds the cutoff to, if any.
	Unit string
}

// PurgeOf recognises a purge by age.
func PurgeOf(schema *catalog.Catalog, query *access.Query) (Purge, bool) {
	plain := analyze(schema, respelled(query.Node))
	if plain == nil {
		return plainPurge(query)
	}
	purge, ok := plainPurge(plain)
	purge.Query, purge.Cutoff = query, ""
	return purge, ok
}

func plainPurge(query *access.Query) (Purge, bool) {
	statement := query.Node.GetDeleteStmt()
	if statement == nil || len(statement.ReturningList) > 0 {
		return Purge{}, false
	}
	target := query.AccessOf(statement.Relation)
	if target == nil {
		return Purge{}, false
	}
	age, ok := ageLimit(query, target.Table)
	if !ok || !holdsTime(target.Table.Column(agedColumn(age, target.Table)), statement.WhereClause) {
		return Purge{}, false
	}
	purge := Purge{
		Query: query, Table: target.Table, Column: agedColumn(age, target.Table),
		AgeSeconds: age.Values[0].AgeSeconds, Inclusive: age.Operator == "<=",
	}
	cutoff := comparedValue(statement.WhereClause)
	// Rows that go as soon as their time comes are dated in the future: they expire, and do not age.
	if isClock(cutoff) {
		return Purge{}, false
	}
	purge.Unit = roundedTo(cutoff)
	direct := age.Operand.Column != "" && statement.Relation.Inh && statement.Relation.Relname == target.Table.Name.Name
	if cutoff != nil && direct && statement.WithClause == nil && len(statement.UsingClause) == 0 {
		purge.Cutoff, _ = tree.Deparse(cutoff)
		purge.Untyped = cutoff.GetParamRef() != nil || cutoff.GetAConst() != nil
	}
	return purge, true
}

// ageLimit returns the upper limit on a column, when that alone chooses the query's rows.
func ageLimit(query *access.Query, table *catalog.Table) (limit access.Condition, found bool) {
	for _, use := range query.Accesses {
		if use.Table != table {
			continue
		}
		for _, condition := range use.Conditions {
			switch column := agedColumn(condition, table); {
			case condition.FromPolicy || joinsItself(condition, table):
			case column != "" && found && column == agedColumn(limit, table):
			case column != "" && !found:
				limit, found = condition, true
			default:
				return limit, false
			}
		}
	}
	return limit, found
}

// agedColumn returns the column that a condition limits from above, or "".
// A time must stand as it is or by its day, while an epoch may be converted.
func agedColumn(condition access.Condition, table *catalog.Table) string {
	operand := condition.Operand
	if condition.Operator != "<" && condition.Operator != "<=" || len(operand.Columns) != 1 ||
		len(condition.Values) != 1 ||
		condition.Optional || condition.Values[0].Kind == access.Joined {
		return ""
	}
	plain := condition.Test == access.Range && (operand.Column != "" || operand.Type().Base == "date")
	if !plain && table.Column(operand.Columns[0]).IsTime() {
		return ""
	}
	return operand.Columns[0]
}

// holdsTime reports whether a column is a time, an epoch, or a number that the filter compares with an epoch.
func holdsTime(column *catalog.Column, filter *pg.Node) bool {
	isNumber := column != nil && slices.Contains([]string{"int4", "int8", "numeric", "float8"}, column.Type.Base)
	return column.IsTime() || column.IsEpoch() || isNumber && tree.Contains(filter, func(node *pg.Node) bool {
		return strings.EqualFold(node.GetAConst().GetSval().GetSval(), "epoch")
	})
}

func roundedTo(cutoff *pg.Node) (unit string) {
	tree.Walk(cutoff, func(node *pg.Node) bool {
		if call := node.GetFuncCall(); call != nil && tree.LastWord(call.Funcname) == "date_trunc" &&
			len(call.Args) > 0 {
			unit = strings.ToLower(call.Args[0].GetAConst().GetSval().GetSval())
		}
		return unit == ""
	})
	return unit
}

// joinsItself holds for the condition that ties a DELETE to the subquery that picks its batch,
// by a key or by ctid, which is no column of the table.
func joinsItself(condition access.Condition, table *catalog.Table) bool {
	if condition.Test == access.Other {
		return len(condition.Operand.Columns) == 0
	}
	return (condition.Test == access.In || condition.Test == access.Equal) && len(condition.Values) == 1 &&
		slices.ContainsFunc(condition.Values[0].From, func(from *access.Access) bool { return from.Table == table })
}

// comparedValue returns the side of a comparison that reads no table.
func comparedValue(filter *pg.Node) *pg.Node {
	comparison := filter.GetAExpr()
	if comparison.GetKind() != pg.A_Expr_Kind_AEXPR_OP {
		return nil
	}
	for _, side := range []*pg.Node{comparison.Rexpr, comparison.Lexpr} {
		readsTable := false
		tree.Walk(side, func(node *pg.Node) bool {
			readsTable = readsTable || node.GetColumnRef() != nil || node.GetSubLink() != nil
			return !readsTable
		})
		if !readsTable {
			return side
		}
	}
	return nil
}

// isClock holds for the present moment, in any type, zone or unit.
func isClock(value *pg.Node) bool {
	call, product := value.GetFuncCall(), value.GetAExpr()
	switch name := tree.LastWord(call.GetFuncname()); {
	case value.GetTypeCast() != nil:
		return isClock(value.GetTypeCast().Arg)
	case operatorOf(value) == "*":
		return isClock(product.Lexpr) || isClock(product.Rexpr)
	case len(call.GetArgs()) > 0:
		return slices.Contains([]string{"timezone", "extract", "date_part", "floor", "round"}, name) &&
			slices.ContainsFunc(call.Args, isClock)
	default:
		return value.GetSqlvalueFunction() != nil ||
			slices.Contains([]string{"now", "clock_timestamp", "statement_timestamp", "transaction_timestamp"}, name)
	}
}
