package stats

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/catalog"
)

const orders = `{"tables": [{"name": "orders", "rows": 1000, "activity": {"days": 30, "updates": 70},
	"indexes": {"orders_pkey": {"bytes": 8192, "scans": 44}},
	"columns": {"id": {"distinct": -0.5, "null_fraction": 0.1, "correlation": -1, "frequencies": [0.2, 0.6]}}}]}`

func TestANegativeDistinctCountIsAShareOfTheRows(t *testing.T) {
	all, err := parse(orders)
	if got := all[catalog.Name{Schema: "public", Name: "orders"}].Columns["id"].Distinct; got != 500 {
		t.Errorf("got %g, %v", got, err)
	}
}

func TestFiguresThatCannotBeAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(orders, "1000", "-1", 1):     "public.orders: rows",
		strings.Replace(orders, "0.1", "10", 1):      "public.orders: column id",
		strings.Replace(orders, "-0.5", "-2", 1):     "public.orders: column id",
		strings.Replace(orders, "0.6", "60", 1):      "column id: frequencies",
		strings.Replace(orders, "70", "-70", 1):      "public.orders: activity",
		strings.Replace(orders, "44", "-44", 1):      "public.orders: index orders_pkey",
		orders + orders:                              "after its end",
		`{"tables": [{"name": "t"}, {"name": "t"}]}`: "public.t: listed twice",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzWhatIsReadIsSaneAndIsSavedWhole(f *testing.F) {
	f.Add(orders)
	f.Fuzz(func(t *testing.T, text string) {
		all, err := parse(text)
		if err != nil {
			return
		}
		for _, table := range all {
			for _, column := range table.Columns {
				if table.Rows < 0 || column.Distinct < 0 || column.NullFraction > 1 {
					t.Errorf("read %v", table)
				}
			}
		}
		saved, err := json.Marshal(all)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := parse(string(saved)); !cmp.Equal(all, again) {
			t.Errorf("%s reads as %v, %v", saved, again, err)
		}
	})
}
