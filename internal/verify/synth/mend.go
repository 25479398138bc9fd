package synth

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/verify/measure"
)

const tooManyRows, duplicateKey = "21000", "23505"

var refusedValue = regexp.MustCompile(`^invalid input (?:value for enum|syntax for type) (.+?): "(.*)"$`)

// mend changes the arguments of a call that failed, if the error says what is wrong with them.
// It also sets what the later draws of those parameters will be.
func mend(ctx context.Context, conn *pgx.Conn, call *measure.Query, parameters []*parameter, failure error) bool {
	if measure.SQLState(failure) == duplicateKey && call.Setup == "" {
		call.Setup = makeRoomFor(call, parameters, failure)
		return call.Setup != ""
	}
	var mended bool
	set := func(i int, value string) {
		if parameters[i].fixed = value; parameters[i].array {
			parameters[i].fixed = arrayOf([]string{value})
		}
		mended, call.Arguments[i] = mended || call.Arguments[i] != parameters[i].fixed, parameters[i].fixed
	}
	if measure.SQLState(failure) == tooManyRows {
		// A subquery that stands for one value has a limit of 1.
		for i, p := range parameters {
			if p.Limit {
				set(i, "1")
			}
		}
	}
	// The query casts a text to another type.
	if match := refusedValue.FindStringSubmatch(measure.Message(failure)); match != nil {
		cast := &parameter{}
		if conn.QueryRow(ctx, "SELECT $1::text::regtype::oid", match[1]).Scan(&cast.oid) != nil ||
			conn.QueryRow(ctx, typeSQL, cast.oid).Scan(&cast.array, &cast.base, &cast.label) != nil {
			return false
		}
		for i, p := range parameters {
			argument := call.Arguments[i]
			if !mended && families[p.base] == texts && p.fixed == "" &&
				(argument == match[2] || p.array && strings.Contains(argument, `"`+match[2]+`"`)) {
				set(i, cast.standIn(0, place{random: generator(0), rows: 1}))
			}
		}
	}
	return mended
}

// makeRoomFor returns SQL that deletes the row in an insert's way. Where each parent may have one child, all have it.
func makeRoomFor(call *measure.Query, parameters []*parameter, failure error) string {
	refusal, _ := errors.AsType[*pgconn.PgError](failure)
	var table *catalog.Table
	var conditions []string
	for i, p := range parameters {
		if p.access == nil || p.array || call.Arguments[i] == measure.Null {
			continue
		}
		column := p.condition.Operand.Column
		if key := p.access.Table.Index(refusal.ConstraintName); key != nil && key.HasKey(column) {
			table = p.access.Table
			conditions = append(conditions, quote.Ident(column)+" = "+quote.Literal(call.Arguments[i]))
		}
	}
	if table == nil {
		return ""
	}
	return "DELETE FROM " + table.Name.SQL() + " WHERE " + conjunction(conditions) + ";"
}
