package advice_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// Clocks change at midnight in Havana and Sao Paulo, just after it in St John's, and by half an hour on Lord Howe.
var zones = []string{
	"UTC", "America/Havana", "America/Sao_Paulo", "America/St_Johns", "Australia/Lord_Howe", "Europe/Berlin",
}

const rows = `
INSERT INTO events
SELECT row_number() OVER (), nullif(i % 50, 7), at, at AT TIME ZONE 'UTC', at::date, i / 4.0, md5(i::text)::uuid,
	(enum_range(NULL::mood))[i % 3], ARRAY['t' || i % 9, nullif('u' || i % 4, 'u0')]
FROM unnest('{2006-02-19,2006-03-26,2006-04-02,2006-10-29,2006-11-05,2007-01-01,2007-02-28,2007-10-28}'::date[]) day,
	generate_series(-100, 200) i, LATERAL (SELECT day::timestamptz + i * interval '15 min') t(at);
INSERT INTO events (id) VALUES (0), (-5), (9223372036854775807);
INSERT INTO events (id, at, local, day, n) VALUES
	(-1, 'infinity', 'infinity', 'infinity', -1), (-2, '-infinity', '-infinity', '-infinity', -2);
UPDATE events SET sizes = ARRAY[n, 3] WHERE n < 9;
CREATE INDEX ON events USING gin (sizes);
CREATE INDEX ON events (at, id); CREATE INDEX ON events (n); CREATE INDEX ON events (local);
	CREATE INDEX ON events (day);
CREATE INDEX ON events (price); CREATE INDEX ON events (token); CREATE INDEX ON events (mood);
	CREATE INDEX ON events USING gin (tags);
ANALYZE; SET enable_seqscan = off`

func TestRewritesReturnTheSameRowsThroughAnIndex(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec(events + rows)
	days := []string{
		"2006-02-18", "2006-02-19", "2006-04-02", "2006-10-28", "2006-10-29", "2006-11-05", "infinity", "-infinity",
	}
	times := append([]string{"2006-10-29 00:00-04", "2006-10-29 01:00", "2006-04-01 14:00+00", "2006-04-01 14:30+00",
		"2007-03-28 12:00", "2006-10-01"}, days...)
	numbers := []string{"3", "-1", "49", "2147483647", "-2147483648"}

	for filter, values := range map[string][]string{
		`date(at) = $1`:                                                days,
		`at::date > $1`:                                                days,
		`$1::date >= CAST(at AS date)`:                                 days,
		`date(at) BETWEEN $1 AND '2006-11-05'`:                         days,
		`date(at) >= $1::timestamp with time zone`:                     times,
		`date_trunc('day', at) = $1`:                                   times,
		`date_trunc('day', at) <= $1::date`:                            days,
		`date_trunc('hour', at) = $1`:                                  times,
		`date_trunc('minute', at) >= $1`:                               times,
		`date_trunc('quarter', at) = $1`:                               times,
		`date_trunc('month', day) = $1`:                                times,
		`date_trunc('month', at) < $1`:                                 times,
		`at + interval '2 hours' > $1`:                                 times,
		`at + interval '1 day' <= $1`:                                  times,
		`at - interval '1 day' >= $1`:                                  times,
		`at + interval '1 month' = $1`:                                 times,
		`local + '1 day'::interval < $1`:                               times,
		`at < $1 OR at = $1 AND id <= 900`:                             times,
		`extract(year FROM at) = 2007 AND extract(month FROM at) = $1`: {"1", "2"},
		`isfinite(at) AND now() - at > interval '3 days' AND $1`:       {"true"},
		`day + 1 < $1`:                                                 days,
		`day - 1 >= COALESCE($1, date '2006-04-02')`:                   days,
		`local + interval '1 hour' <= $1`:                              times,
		`n + 1 >= $1 + 0`:                                              numbers,
		`n + 1 > $1::int`:                                              numbers,
		`n::bigint < $1`:                                               numbers,
		`$1 = ANY(sizes)`:                                              numbers,
		`day + 1 = $1`:                                                 days,
		`n - 3 < $1`:                                                   numbers,
		`1 + n BETWEEN -4 AND $1`:                                      numbers,
		`price + 0.25 >= $1::numeric`:                                  {"3", "3.125", "NaN"},
		`n::bigint = $1`:                                               append(numbers, "9999999999"),
		`n IS NOT DISTINCT FROM $1`:                                    numbers,
		`id::text = $1`: {
			"5", "-5", "05", "+5", " 5", "5\n", "0", "-0", "x", "9223372036854775807", "9223372036854775808",
		},
		`token::text = $1`: {
			"c4ca4238-a0b9-2382-0dcc-509a6f75849b", "C4CA4238-A0B9-2382-0DCC-509A6F75849B", "x",
		},
		`mood::text = 'calm' AND $1`: {"true"},
		`$1::text = ANY(tags)`:       {"t1", "u0", "longer than nine"},
	} {
		original := "SELECT id FROM events WHERE " + filter
		rewrite := input(t, events, original).Queries[0].Rewrite()
		if rewrite == "" {
			t.Errorf("%s has no rewrite", filter)
			continue
		}
		plan, err := measure.Query{SQL: rewrite, Arguments: values[:1]}.Explain(t.Context(), db.Conn)
		conditions := ""
		for node := range plan.Plan.All() {
			conditions += node.IndexCondition
		}
		if err != nil || conditions == "" {
			t.Errorf("%s: no index condition: %v\n%s", rewrite, err, plan.Plan)
		}
		compareRows(t, db, original, rewrite, append(values[:len(values):len(values)], measure.Null))
	}
}

// otherTypes holds values that a driver may bind with a type of its own choice.
var otherTypes = map[uint32][]string{
	pgtype.Int8OID:        {"-9223372036854775808", "9223372036854775807"},
	pgtype.NumericOID:     {"2.5", "3.5", "3.0", "-0.4", "1e30", "NaN"},
	pgtype.Float8OID:      {"2.5", "1e-20", "-Infinity"},
	pgtype.DateOID:        {"2006-10-29", "infinity"},
	pgtype.TimestampOID:   {"2006-10-29 00:30", "2006-03-26 02:30", "2006-04-02 12:00"},
	pgtype.TimestamptzOID: {"2006-10-29 00:30+00", "2006-10-29 01:30+00", "2006-10-29 04:30+00"},
}

// digest sums up the rows of a query. With a type of zero the server infers the parameter's type.
func digest(t *testing.T, db *pgtest.DB, sql, value string, typ uint32) (string, error) {
	parameter := []byte(value)
	if value == measure.Null {
		parameter = nil
	}
	result := db.Conn.PgConn().ExecParams(t.Context(),
		"SELECT count(*) || '|' || coalesce(sum(id), 0) FROM ("+sql+") s",
		[][]byte{parameter}, []uint32{typ}, nil, nil).Read()
	if result.Err != nil {
		return "", result.Err
	}
	return string(result.Rows[0][0]), nil
}

func compareRows(t *testing.T, db *pgtest.DB, original, rewrite string, values []string) {
	t.Helper()
	bindings := maps.Clone(otherTypes)
	bindings[0] = values
	matched := 0
	for _, zone := range zones {
		db.MustExec("SELECT set_config('TimeZone', $1, false)", zone)
		for typ, values := range bindings {
			for _, value := range values {
				want, err := digest(t, db, original, value, typ)
				if err != nil && typ != 0 {
					continue // The original refuses this type or value too.
				}
				got, rewriteErr := digest(t, db, rewrite, value, typ)
				if err := errors.Join(err, rewriteErr); err != nil || got != want {
					t.Errorf("%s with %q of type %d in %s: got %s, want %s: %v", rewrite, value, typ, zone, got, want,
						err)
				}
				if !strings.HasPrefix(want, "0|") {
					matched++
				}
			}
		}
	}
	if matched == 0 {
		t.Errorf("%s matched no row for any value", original)
	}
}
