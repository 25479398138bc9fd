package access_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
)

const shop = `
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TABLE users (id bigint PRIMARY KEY, org int NOT NULL, email varchar(200), name text, active bool, mood mood,
	tags text[], prefs jsonb, born date, seen timestamp, code char(3), token uuid);
CREATE TABLE orders (id bigint PRIMARY KEY, user_id bigint NOT NULL, org int, status text,
	total numeric(10,2), at timestamptz);
CREATE TABLE items (order_id bigint, line int, sku text, qty int, PRIMARY KEY (order_id, line));
CREATE TABLE archive (LIKE orders);
CREATE VIEW open_orders AS SELECT o.id, o.user_id AS buyer, o.at, o.total, (SELECT sum(qty) FROM items
	WHERE order_id = o.id) AS units
	FROM orders o WHERE status = 'open';
CREATE VIEW all_orders AS SELECT * FROM orders UNION ALL SELECT * FROM archive;
CREATE MATERIALIZED VIEW sold AS SELECT sku, sum(qty) FROM items GROUP BY sku;
CREATE VIEW spend AS SELECT user_id, sum(total) AS total FROM orders GROUP BY user_id;
`

func catalogOf(t testing.TB, ddl string) *catalog.Catalog {
	t.Helper()
	schema := catalog.New()
	if skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Path: "schema.sql", Text: ddl})); len(skipped) > 0 {
		t.Fatal(skipped[0].Reason)
	}
	return schema
}

func queriesOf(files ...sqltext.File) []*workload.Query {
	var queries []*workload.Query
	for _, statement := range sqltext.Queries(files...) {
		queries = append(queries, &workload.Query{Statement: statement, Calls: 1})
	}
	return queries
}

func analyze(t testing.TB, schema *catalog.Catalog, sql string) *access.Query {
	t.Helper()
	queries, skipped := access.Analyze(schema, queriesOf(sqltext.File{Path: "q.sql", Text: sql}))
	if len(queries) != 1 {
		t.Fatalf("%s: %v", sql, skipped)
	}
	return queries[0]
}

// expect compares one view of each query's accesses with the text beside it.
func expect(t *testing.T, ddl string, view func(*access.Access) string, cases [][2]string) {
	t.Helper()
	schema := catalogOf(t, ddl)
	for _, c := range cases {
		got := joined(analyze(t, schema, c[0]).Accesses, " | ", func(a *access.Access) string {
			return strings.Join(strings.Fields(a.Table.Name.Name+" "+view(a)), " ")
		})
		if got != c[1] {
			t.Errorf("%s\n got: %s\nwant: %s", c[0], got, c[1])
		}
	}
}

func joined[T any](items []T, separator string, show func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = show(item)
	}
	return strings.Join(parts, separator)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func filters(a *access.Access) string {
	return when(a.Join != access.Inner, "<"+string(a.Join)+"> ") + showConditions(a.Conditions)
}

func showConditions(conditions []access.Condition) string {
	return joined(conditions, ", ", showCondition)
}

func showCondition(c access.Condition) string {
	values := joined(c.Values, " ", showValue)
	text := showOperand(c.Operand) + " " + c.Operator + " " + values
	switch c.Test {
	case access.In:
		text = showOperand(c.Operand) + " in " + values
	case access.IsNull, access.NotNull:
		text = showOperand(c.Operand) + " " + string(c.Test)
	case access.RowRange:
		text = "(" + joined(c.Row, " ", showOperand) + ") " + c.Operator + " " + values
	case access.Or:
		text = "[" + joined(c.Arms, " or ", showConditions) + "]"
	case access.Other:
		text = "other(" + strings.Join(c.Operand.Columns, " ") + ")"
	}
	return when(c.Optional, "maybe ") + when(c.Implied, "so ") + when(c.FromPolicy, "policy ") + text +
		when(c.Anchored, " anchored") + when(c.Floating, " floating")
}

func showOperand(o access.Operand) string {
	return cmp.Or(o.Column, "{"+o.Expression+"}") + when(!o.Indexable, "!") + when(o.Collation != "", "/"+o.Collation)
}

func showValue(v access.Value) string {
	from := joined(v.From, "+", func(a *access.Access) string { return a.Table.Name.Name }) +
		when(v.Column != "", "."+v.Column)
	parameter := when(v.Parameter > 0, fmt.Sprint("$", v.Parameter))
	switch {
	case v.Kind == access.Constant:
		return "'" + v.Text + "'"
	case v.Kind == access.Parameter:
		return parameter
	case v.Kind == access.Joined:
		return cmp.Or(from, "rows("+parameter+")")
	case v.Relative:
		return fmt.Sprintf("ago(%.0f%s)", v.AgeSeconds, parameter)
	}
	return "computed(" + from + parameter + ")"
}

func showKeys(label string, keys []access.SortKey) string {
	return when(len(keys) > 0, " "+label+" "+joined(keys, ", ", func(k access.SortKey) string {
		return showOperand(k.Operand) + when(k.Descending, " desc") +
			when(k.NullsFirst != k.Descending, " nulls swapped")
	}))
}

func arrangement(a *access.Access) string {
	text := showKeys("order", a.Order) + when(len(a.Order) > 0 && !a.OrderComplete, " ...") +
		when(len(a.Group) > 0, " group "+joined(a.Group, ", ", showOperand)) + showKeys("extremes", a.Extremes) +
		when(a.Block.Aggregates, " aggregates")
	if a.Block.Limit != nil {
		text += " limit " + showValue(*a.Block.Limit)
	}
	if a.Block.Offset != nil {
		text += " offset " + showValue(*a.Block.Offset)
	}
	return text
}

func columns(a *access.Access) string {
	list := func(label string, names []string) string {
		return when(len(names) > 0, " "+label+"("+strings.Join(names, " ")+")")
	}
	return when(a.Action != access.Read, string(a.Action)) + list("reads", a.Reads) + list("writes", a.Writes) +
		list("conflict", a.Conflict) + when(a.Locks, " locks")
}
