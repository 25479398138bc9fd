package sqltext

import "testing"

func TestShape(t *testing.T) {
	var shaper Shaper
	for _, c := range [][2]string{
		{"a = 'x'\n'y' /* c */ AND b=-1.5e3 AND c - 1 > E'\\'' -- d", "a = $1 AND b=$2 AND c - $3 > $4"},
		{"a BETWEEN -1 AND +2, f(-3), a<-4, - -5", "a BETWEEN $1 AND $2, f($3), a<$4, - $5"},
		{"a = true AND b IS NOT false AND c IS NULL", "a = $1 AND b IS NOT false AND c IS NULL"},
		{
			"a IN (1,2,3) AND b IN ( 4 ) AND c = ARRAY[$$a$$, 'b', 'c']",
			"a IN ($1, $2) AND b IN ($3) AND c = ARRAY[$4, $5]",
		},
		{"(a, b) IN ((1, 2), (3, 4), (5, 6)), f(1, 2, 3)", "(a, b) IN (($1, $2), ($3, $4)), f($5, $6, $7)"},
		{"a\u00a0=\u00a07\u00a0AND \"b\u00a0\"", "a = $1 AND \"b\u00a0\""},
		{"a IN (SELECT 1, 2, 3, 4)", "a IN (SELECT $1, $2, $3, $4)"},
		{
			"VALUES (1, now()),(2, now()), (3, now()), (4, NULL) LIMIT 5",
			"VALUES ($1, now()), ($2, now()), ($3, NULL) LIMIT $4",
		},
		{"a IN ($1 /*, ... */) AND b = $2", "a IN ($1, $2) AND b = $3"},
		{
			"a IN ($1, $2, $3) AND ($4::int IS NULL OR b = $4) AND c = $3",
			"a IN ($1, $2) AND ($3::int IS NULL OR b = $3) AND c = $4",
		},
		{
			"DISTINCT ON (1) a GROUP BY 1, 2 ORDER BY 2 DESC, 3 * a LIMIT 4",
			"DISTINCT ON (1) a GROUP BY 1, 2 ORDER BY 2 DESC, $1 * a LIMIT $2",
		},
		{
			"'1'::numeric(5,2), CAST(1 AS varchar(9)), a::int[3], b[4]",
			"$1::numeric(5, 2), CAST($2 AS varchar(9)), a::int[3], b[$3]",
		},
		{"time(12345678), bit(77 + a)", "time($1), bit($2 + a)"},
		{"date'2030-01-01', 'a'or'b'", "date $1, $2 or $3"},
	} {
		text, want := c[0], c[1]
		got := ""
		shaper.Each("SELECT "+text, func(shape Shape, whole bool) {
			if whole {
				got += shape.SQL()
			}
		})
		if got != "SELECT "+want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
