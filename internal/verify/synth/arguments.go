package synth

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/internal/verify/measure"
)

const (
	// draws bounds the rows tried for one query, and wanted is how many sets of arguments suffice.
	draws  = 6
	wanted = 3
	// mostSwitches bounds the optional filters that are tried one at a time.
	mostSwitches = 5
)

func clock() time.Time { return time.Now().UTC().Truncate(time.Minute) }

// Calls returns a query with arguments that the server accepts, preferring those that find rows.
// They come from its "-- args:" lines or its calls in a log, else from the data. Those do not suit
// made-up data, so that supplies more.
func Calls(ctx context.Context, conn *pgx.Conn, query *access.Query, madeUp bool) ([]measure.Query, error) {
	parameters, err := describe(ctx, conn, query)
	if err != nil {
		return nil, err
	}
	base := measure.Query{SQL: query.Runnable}
	for _, p := range parameters {
		base.Types = append(base.Types, p.oid)
	}
	if len(parameters) == 0 {
		return []measure.Query{base}, nil
	}
	var given trials
	for _, expressions := range query.Args {
		call, err := measure.Bind(ctx, conn, query.Runnable, expressions)
		if err != nil {
			return nil, fmt.Errorf("its args: %s", measure.Discreet(err))
		}
		call.Types = base.Types
		if !madeUp {
			given.fruitful = append(given.fruitful, call)
			continue
		}
		given.try(ctx, conn, call)
	}
	if len(query.Args) > 0 && !madeUp {
		return given.fruitful, nil
	}
	// A logged call may fail on this data, as an insert does whose row is there by now.
	for _, values := range query.Samples {
		if call, err := measure.Bind(ctx, conn, query.Runnable, values); err == nil && len(values) == len(parameters) {
			call.Types = base.Types
			given.try(ctx, conn, call)
		}
	}
	if len(given.fruitful) > 0 && !madeUp {
		return slices.Concat(given.fruitful, given.barren), nil
	}

	drawn := trials{barren: given.barren}
	var full measure.Query
	for draw := 0; draw < draws && len(drawn.fruitful) < wanted && ctx.Err() == nil; draw++ {
		call := base
		if call.Arguments, err = drawArguments(ctx, conn, query, parameters, draw); err != nil {
			return nil, err
		}
		fruitful := drawn.try(ctx, conn, call)
		for mended := 0; drawn.failed && mended < len(parameters) &&
			mend(ctx, conn, &call, parameters, drawn.failure); mended++ {
			fruitful = drawn.try(ctx, conn, call)
		}
		if fruitful || full.SQL == "" {
			full = call
		}
	}
	calls := slices.Concat(given.fruitful, drawn.fruitful)
	if len(calls) == 0 {
		calls = drawn.barren[:min(wanted, len(drawn.barren))]
	}
	var switched trials
	for _, call := range withFiltersOff(full, parameters) {
		switched.try(ctx, conn, call)
	}
	return drawn.result(slices.Concat(calls, switched.fruitful, switched.barren))
}

// trials sorts calls by whether they found rows.
type trials struct {
	fruitful, barren []measure.Query
	// failure is the last error, and failed is set if the last call gave it.
	failure error
	failed  bool
}

func (t *trials) try(ctx context.Context, conn *pgx.Conn, call measure.Query) (fruitful bool) {
	rows, err := call.Rows(ctx, conn)
	// An aggregate over no rows still gives one.
	nothing := len(rows.Values) == 1 && !slices.ContainsFunc(rows.Values[0], func(value string) bool {
		return value != "0" && value != measure.Null
	})
	switch t.failed = false; {
	case measure.SQLState(err) == measure.TimedOut || err == nil && rows.Affected > 0 && !nothing:
		t.fruitful = append(t.fruitful, call)
		return true
	case err == nil:
		t.barren = append(t.barren, call)
	default:
		t.failure, t.failed = err, true
	}
	return false
}

func (t *trials) result(calls []measure.Query) ([]measure.Query, error) {
	if len(calls) == 0 {
		return nil, t.failure
	}
	return calls, nil
}

// withFiltersOff returns a call with no optional filter, and with each one alone.
func withFiltersOff(full measure.Query, parameters []*parameter) []measure.Query {
	var optional []int
	for i, p := range parameters {
		if p.condition.Optional || p.Switch && !p.Stored {
			optional = append(optional, i)
		}
	}
	only := func(kept int) measure.Query {
		call := full
		call.Arguments = slices.Clone(full.Arguments)
		for _, i := range optional {
			if i != kept {
				call.Arguments[i] = measure.Null
			}
		}
		return call
	}
	switch len(optional) {
	case 0:
		return nil
	case 1:
		return []measure.Query{only(-1)}
	}
	calls := []measure.Query{only(-1)}
	for _, kept := range optional[:min(mostSwitches, len(optional))] {
		calls = append(calls, only(kept))
	}
	return calls
}
