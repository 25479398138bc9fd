package synth

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/internal/verify/measure"
)

// Caller returns the user or tenant on whose behalf a call is made: a value of the column that a policy compares
// with a setting. It is the call's own argument for that column, or else the commonest value.
func Caller(ctx context.Context, conn *pgx.Conn, query *access.Query, call measure.Query) string {
	for _, use := range query.Accesses {
		for _, condition := range flatten(use.Conditions) {
			column := operandSQL(condition.Operand)
			if condition.Test != access.Equal || column == "" || condition.Values[0].Kind != access.Computed ||
				condition.Values[0].Parameter > 0 {
				continue
			}
			for _, other := range use.Conditions {
				if other.Test == access.Equal && operandSQL(other.Operand) == column &&
					other.Values[0].Kind == access.Parameter && other.Values[0].Parameter <= len(call.Arguments) {
					if argument := call.Arguments[other.Values[0].Parameter-1]; argument != measure.Null {
						return argument
					}
				}
			}
			rows, err := measure.Fetch(ctx, conn, fmt.Sprintf(
				"SELECT mode() WITHIN GROUP (ORDER BY %s) FROM %s", column, use.Table.Name.SQL()))
			if err == nil && rows.Values[0][0] != measure.Null {
				return rows.Values[0][0]
			}
		}
	}
	return ""
}
