package edit_test

import (
	"slices"
	"strings"
	"testing"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/idiom/latest"
	"schemagen/analyzer/idiom/tagset"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/pgtest"
)

const fleet = `
CREATE TABLE trucks (id int PRIMARY KEY, bought timestamptz NOT NULL);
CREATE TABLE readings (truck int, ts int, mileage int, PRIMARY KEY (truck, ts));
CREATE TABLE repairs (truck int, ts int, cost int, PRIMARY KEY (truck, ts));
CREATE TABLE labels (truck int, tag int, PRIMARY KEY (truck, tag));`

// fleetData also has plain stand-ins for the objects that the patterns would create.
const fleetData = `
INSERT INTO trucks SELECT n, date '2030-01-01' + n % 2 FROM generate_series(1, 12) n;
INSERT INTO readings SELECT n % 9, n, n * 7 FROM generate_series(1, 50) n;
INSERT INTO repairs SELECT n % 5, n, n * 3 FROM generate_series(1, 20) n;
INSERT INTO labels SELECT n, tag FROM generate_series(1, 12) n, generate_series(1, 3) tag WHERE n % tag = 0;
CREATE VIEW last_readings AS SELECT DISTINCT ON (truck) * FROM readings ORDER BY truck, ts DESC;
CREATE VIEW last_repairs AS SELECT DISTINCT ON (truck) * FROM repairs ORDER BY truck, ts DESC;
CREATE FUNCTION ids(all_of int[]) RETURNS SETOF int LANGUAGE sql
	AS 'SELECT truck FROM labels WHERE tag = ANY (all_of) GROUP BY 1 HAVING count(*) = cardinality(all_of)';`

func TestSeveralPatternsRewriteOneQuery(t *testing.T) {
	schema := catalog.New()
	replay.Apply(schema, sqltext.Schema(sqltext.File{Text: fleet}))
	queries, _ := access.Analyze(schema, workload.Parse(sqltext.File{Path: "q.sql", Text: `
select t.id, -- the truck
       (select mileage from readings where truck = t.id order by ts desc limit 1),
       (select cost from repairs where truck = t.id order by ts desc limit 1) as spent
from trucks t
where t.bought::date = '2030-01-01' /* the first batch */
  and t.id in (select truck from labels where tag in (1, 2) group by truck having count(*) = 2)
order by 1`}).Queries)
	query := queries[0]
	rules := []func(*edit.Editor){
		func(e *edit.Editor) { query.EditFilters(e) },
		func(e *edit.Editor) {
			tagset.Edit(e, tagset.Find(query), func(job string) catalog.Name { return catalog.Name{Name: job} })
		},
	}
	for _, read := range latest.Find(schema, query) {
		view := latest.View{Name: catalog.Name{Name: "last_" + read.Table.Name.Name}, Columns: read.Columns}
		rules = append(rules, func(e *edit.Editor) { read.Edit(e, view) })
	}

	db := pgtest.Database(t)
	db.MustExec(fleet + fleetData)
	want := db.MustRows(query.SQL)
	for range 2 {
		e := edit.New(query.Statement)
		for _, rule := range rules {
			rule(e)
		}
		sql, err := e.SQL()
		for _, part := range []string{
			"-- the truck", "/* the first batch */", "last_readings", "last_repairs", "ids(all_of", "t.bought >=",
		} {
			if !strings.Contains(sql, part) {
				t.Fatalf("%s is missing (%v) from:\n%s", part, err, sql)
			}
		}
		if got := db.MustRows(sql); !slices.Equal(got, want) || len(want) == 0 {
			t.Errorf("%s\n got %q\nwant %q", sql, got, want)
		}
		slices.Reverse(rules)
	}
}
