package tree

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func TestDeparseKeepsEveryOperandTogether(t *testing.T) {
	forms := []string{
		"_ AND _", "_ OR _", "NOT _", "_ IS NULL", "_ IS TRUE", "_ IS DISTINCT FROM _", "_ IS NOT DISTINCT FROM _",
		"_ = _", "_ + _", "_ || _", "- _",
		"_ IN (a, b)", "_ IN (SELECT 1)", "_ = ANY (_)", "_ LIKE _", "_ BETWEEN _ AND _", "_ AT TIME ZONE _",
		`_ COLLATE "C"`, "_::date",
		"_[1]", "nullif(_, _)", "coalesce(_, _)", "ARRAY[_]", "CASE WHEN _ THEN _ END",
	}
	for _, outer := range forms {
		for _, inner := range forms {
			sql := "SELECT " + strings.ReplaceAll(outer, "_", "("+strings.ReplaceAll(inner, "_", "x")+")")
			node, err := Parse(sql)
			if err != nil {
				t.Fatal(sql, err)
			}
			printed, _ := Deparse(node)
			want, _ := pg.Fingerprint(sql)
			// AND and OR may regroup.
			if got, _ := pg.Fingerprint(printed); got != want &&
				(outer != inner || !strings.Contains(outer, " AND _") && !strings.Contains(outer, " OR ")) {
				t.Errorf("%s prints as %s", sql, printed)
			}
		}
	}
}
