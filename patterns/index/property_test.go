package index_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	randomFilters = []string{
		"device_id = $1", "device_id = ANY($2)", "email = $3", "lower(email) = $3", "email LIKE 'ab%'",
		"email ILIKE $3", "ts > $4", "ts < $5",
		"status = 'open'", "status IN ('open', 'new')", "status = $6", "live", "NOT live", "gone_at IS NULL",
		"value > $7",
		"(device_id = $1 OR email = $3)", "($6::text IS NULL OR status = $6)",
		"device_id IN (SELECT device_id FROM readings WHERE ts = $4)",
	}
	randomForms = []string{
		"SELECT * FROM %s WHERE %s", "SELECT id, value FROM %s WHERE %s ORDER BY ts DESC LIMIT 10",
		"SELECT sum(value) FROM %s WHERE %s",
		"SELECT id FROM %s WHERE %s ORDER BY value, id LIMIT $9", "SELECT max(ts) FROM %s WHERE %s",
		"SELECT status, count(id) FROM %s WHERE %s GROUP BY 1",
		"UPDATE %s SET status = $6 WHERE %s", "UPDATE %s SET value = $7 WHERE %s", "DELETE FROM %s WHERE %s",
	}
)

func randomWorkload(random *rand.Rand, table string, queries int) string {
	var workload strings.Builder
	for range queries {
		var filters []string
		for _, i := range random.Perm(len(randomFilters))[:1+random.IntN(3)] {
			filters = append(filters, randomFilters[i])
		}
		if random.IntN(2) == 0 {
			fmt.Fprintf(&workload, "-- calls: %d\n", 1+random.IntN(50_000))
		}
		fmt.Fprintf(&workload, randomForms[random.IntN(len(randomForms))]+";\n", table, strings.Join(filters, " AND "))
	}
	return workload.String()
}

func TestRandomWorkloadsSettle(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		c := indexCase{
			schema:   readings + `CREATE INDEX old ON readings (device_id);`,
			workload: randomWorkload(random, "readings", 1+random.IntN(14)),
		}
		plan := c.plan(t)
		c.checkSettles(t, plan)
		for _, step := range concurrentSteps(plan) {
			if strings.HasPrefix(step, "DROP") && step != "DROP old" {
				t.Errorf("seed %d: the plan drops an index that it builds: %s", seed, step)
			}
		}
	}
}

func TestQueryOnAnotherTableChangesNothingElse(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		c := indexCase{
			schema: readings + `CREATE TABLE other (LIKE readings);`, workload: randomWorkload(random, "readings", 8),
		}
		before := concurrentSteps(c.plan(t))
		c.workload += "-- calls: 1000000\nSELECT * FROM other WHERE email = $1;"
		if after := concurrentSteps(c.plan(t)); !slices.Equal(after,
			slices.Sorted(slices.Values(append(before, "other (email)")))) {
			t.Errorf("seed %d: %q became %q", seed, before, after)
		}
	}
}
