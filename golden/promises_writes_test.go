package golden_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/synth"
	"schemagen/patterns/pattern"
)

const (
	// longText does not compress, and is too long for any index row.
	longText = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n)"
	// tooLarge is the SQLSTATE of an index row that does not fit.
	tooLarge = "54000"
)

// tables returns the tables that the findings change.
func (r *rehearsal) tables() []*catalog.Table {
	var tables []*catalog.Table
	for _, finding := range r.findings {
		table := r.lab.Catalog.Table(finding.TableName)
		if table != nil && table.Kind == catalog.PlainTable && len(finding.Steps) > 0 &&
			!slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables
}

// insertNew adds the same rows to any copy of a table. A seeded random() would not, once a restore has moved rows.
func insertNew(table *catalog.Table, offset int) string {
	rows := strings.Replace(synth.NewRows(table, 50, offset), "ORDER BY random()", "t ORDER BY md5(ROW(t.*)::text)", 1)
	return synth.InsertFrom(table, "("+rows+") fresh")
}

// someRows is a WHERE clause that picks the same rows in any copy of a table.
func someRows(table *catalog.Table, count int) string {
	return fmt.Sprintf(" WHERE (tableoid, ctid) IN (SELECT tableoid, ctid FROM %s t ORDER BY md5(ROW(t.*)::text) "+
		"LIMIT %d)", table.Name.SQL(), count)
}

// awkwardValues are SQL for the values that break an index or a trigger that takes too much for granted.
func awkwardValues(column *catalog.Column) []string {
	values := []string{"NULL", quote.Ident(column.Name)}
	if column.Type.Array {
		return append(values, "'{}'", "'{NULL}'", "ARRAY["+longText+"]")
	}
	switch column.Type.Base {
	case "text", "varchar", "citext", "bytea":
		return append(values, "''", "'not a number'", longText)
	case "json", "jsonb":
		return append(values, "'[]'", `'"text"'`, "to_json("+longText+")")
	case "int2", "int4", "numeric", "float4", "float8":
		return append(values, "0", "-1", "2147483647")
	case "int8":
		return append(values, "0", "-1", "9223372036854775807")
	case "date", "timestamp", "timestamptz":
		return append(values, "'infinity'", "'-infinity'", "'2999-01-01'")
	}
	return values
}

// checkWrites requires each write that worked before to work after.
func (r *rehearsal) checkWrites(role string) {
	for _, table := range r.tables() {
		r.checkWrite(role, insertNew(table, 1), nil)
		r.checkWrite(role, "DELETE FROM "+table.Name.SQL()+someRows(table, 3), nil)
		r.checkWrite(role, "DELETE FROM "+table.Name.SQL(), nil)
		r.checkWrite(role, "TRUNCATE "+table.Name.SQL(), nil)
		if role != superuser {
			continue
		}
		for _, column := range table.Columns {
			for _, value := range awkwardValues(column) {
				update := fmt.Sprintf("UPDATE %s SET %s = (%s)::%s", table.Name.SQL(), quote.Ident(column.Name), value,
					column.Type.SQL)
				r.checkWrite(role, update+someRows(table, 1), func(err error) bool {
					return measure.SQLState(err) == tooLarge && (r.yugabyte || r.mayRefuseLongValue(table, column.Name))
				})
			}
		}
	}
}

func (r *rehearsal) checkWrite(role, sql string, excused func(error) bool) {
	run := func(conn *pgx.Conn) error {
		must(conn.Exec(r.Context(), "SELECT setseed(0)"))(r.T)
		_, err := measure.Query{SQL: sql}.Rows(r.Context(), conn)
		return err
	}
	if err := run(r.new); err != nil && (excused == nil || !excused(err)) && run(r.old) == nil {
		r.broke(writesGoOn, "as role %s, %s\nnow fails: %s", role, sql, measure.Describe(err))
	}
}

// mayRefuseLongValue reports whether a finding may refuse a long value in a column that its queries search or sort by.
// It must name that hazard, unless the column is one whose values are short, such as an email address.
func (r *rehearsal) mayRefuseLongValue(table *catalog.Table, column string) bool {
	short := new(pattern.Input).WhyColumnMayBeLong(table, column) == ""
	usesColumn := func(query pipeline.Query) bool {
		return slices.ContainsFunc(query.Analysis.Accesses, func(use *access.Access) bool {
			return keyedBy(use, column)
		})
	}
	return slices.ContainsFunc(r.findings, func(finding pipeline.Finding) bool {
		return finding.TableName == table.Name && (short || slices.Contains(finding.Hazards, pattern.LongValues)) &&
			(finding.Pattern != "covering-index" || slices.ContainsFunc(finding.Queries, usesColumn))
	})
}

func keyedBy(use *access.Access, column string) bool {
	operands := slices.Clone(use.Group)
	for _, key := range slices.Concat(use.Order, use.Extremes) {
		operands = append(operands, key.Operand)
	}
	for conditions := slices.Clone(use.Conditions); len(conditions) > 0; conditions = conditions[1:] {
		operands = append(append(operands, conditions[0].Operand), conditions[0].Row...)
		conditions = append(conditions, slices.Concat(conditions[0].Arms...)...)
	}
	return slices.ContainsFunc(operands, func(operand access.Operand) bool {
		return slices.Contains(operand.Columns, column)
	})
}

// checkWaits inserts rows for the same entities from two open transactions.
func (r *rehearsal) checkWaits() {
	if slices.ContainsFunc(r.findings, func(f pipeline.Finding) bool {
		return slices.Contains(f.Hazards, pattern.WriteConflicts)
	}) {
		return
	}
	for _, table := range r.tables() {
		if !slices.ContainsFunc(r.findings, func(f pipeline.Finding) bool {
			return f.TableName == table.Name &&
				slices.ContainsFunc(r.made[f.ID], func(o measure.Object) bool { return o.Kind == "trigger" })
		}) {
			continue
		}
		if err := r.insertTwice(table, r.new, r.connect(r.after)); err != nil &&
			r.insertTwice(table, r.old, r.connect(r.before)) == nil {
			r.broke(writesGoOn, "an insert into %s waits for another: %s", table.Name, measure.Describe(err))
		}
	}
}

func (r *rehearsal) insertTwice(table *catalog.Table, first, second *pgx.Conn) error {
	defer second.Close(r.Context())
	return measure.RolledBack(r.Context(), first, func() error {
		if _, err := first.Exec(r.Context(), "SELECT setseed(0); "+insertNew(table, 1)); err != nil {
			return err
		}
		return measure.RolledBack(r.Context(), second, func() error {
			_, err := second.Exec(r.Context(),
				"SET LOCAL lock_timeout = '200ms'; SELECT setseed(0); "+insertNew(table, 2))
			return err
		})
	})
}
