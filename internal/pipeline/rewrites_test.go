package pipeline_test

import (
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestAQueryHasOneRewriteThatHoldsEveryChange(t *testing.T) {
	dir := testkit.Folder(t, testkit.Files{
		"schema.sql": `CREATE TABLE speeds (truck int NOT NULL, at timestamptz NOT NULL, kph int);
			CREATE TABLE loads (truck int NOT NULL, at timestamptz NOT NULL, kg int);
			CREATE TABLE repairs (truck int NOT NULL);`,
		"q.sql": `SELECT s.truck, s.kph, l.kg
			FROM (SELECT DISTINCT ON (truck) * FROM speeds ORDER BY truck, at DESC) s
			JOIN (SELECT DISTINCT ON (truck) * FROM loads ORDER BY truck, at DESC) l ON l.truck = s.truck
			WHERE s.truck NOT IN (SELECT truck FROM repairs);`,
	})
	plan, err := pipeline.Run(config.Config{Root: dir, Schema: []string{"schema.sql"}, Workload: []string{"q.sql"}})
	if err != nil {
		t.Fatal(err)
	}
	var rewrites []string
	for _, finding := range plan.Findings {
		for _, query := range finding.Queries {
			if query.Rewrite != "" && !finding.Held {
				rewrites = append(rewrites, query.Rewrite)
			} else if finding.Writable() && query.RewriteIn == "" {
				t.Errorf("%s does not name the rewrite that it counts on", finding.Message)
			}
			if query.Analysis.Query != plan.Queries[0].Query {
				t.Errorf("%s does not refer to the query as it was written", finding.Message)
			}
		}
	}
	if len(rewrites) != 1 || strings.Count(rewrites[0], "WITH RECURSIVE") != 2 ||
		!strings.Contains(rewrites[0], "NOT EXISTS") {
		t.Error(strings.Join(rewrites, "\n\n"))
	}
}
