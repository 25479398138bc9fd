package index_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/stats"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
)

const visits = `
CREATE EXTENSION hstore;
CREATE TABLE visits (
	id bigint PRIMARY KEY, at timestamptz, slug text, email text, token text, url_hash text, title text,
	referrer text, "userAgent" text, body text, flavor text, short_url varchar(200),
	checked_url text CHECK (length(checked_url) <= 500), unique_url text UNIQUE,
	payload jsonb, sender text GENERATED ALWAYS AS (payload ->> 'from') STORED,
	labels text[], codes varchar(20)[], attrs hstore, words tsvector
);`

// longValueCases maps a filter to its indexes. A held one is marked.
var longValueCases = map[string][]string{
	`slug = $1`:                           {"visits (slug)"},
	`lower(email) = $1`:                   {"visits ((lower(email)))"},
	`token = $1`:                          {"visits (token)"},
	`url_hash = $1`:                       {"visits (url_hash)"},
	`short_url = $1`:                      {"visits (short_url)"},
	`checked_url = $1`:                    {"visits (checked_url)"},
	`md5(body) = $1`:                      {"visits ((md5(body)))"},
	`left(body, 100) = $1`:                {"visits ((left(body, 100)))"},
	`referrer = $1`:                       {"visits USING hash (referrer)"},
	`lower(referrer) = $1`:                {"visits USING hash ((lower(referrer)))"},
	`"userAgent" = ANY ($1)`:              {`visits USING hash ("userAgent")`},
	`payload ->> 'event_id' = $1`:         {"visits USING hash ((payload ->> 'event_id'))"},
	`sender = $1`:                         {"visits USING hash (sender)"},
	`referrer LIKE 'https://a%'`:          {"held: visits (referrer text_pattern_ops)"},
	`true ORDER BY referrer LIMIT 10`:     {"held: visits (referrer)"},
	`labels @> $1`:                        {"held: visits USING gin (labels)"},
	`attrs ? $1`:                          {"held: visits USING gin (attrs)"},
	`to_tsvector('english', body) @@ $1`:  {"held: visits USING gin ((to_tsvector('english', body)))"},
	`to_tsvector('english', title) @@ $1`: {"visits USING gin ((to_tsvector('english', title)))"},
	`codes @> $1`:                         {"visits USING gin (codes)"},
	`words @@ $1`:                         {"visits USING gin (words)"},
	`payload ? $1`:                        {"visits USING gin (payload)"},
	`body ILIKE $1`:                       {"visits USING gin (body gin_trgm_ops)"},
}

func TestLongValuesAreStillAccepted(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec(visits)
	// Hex digits hardly compress. The body has over 1 MB of distinct words.
	const insert = `
		INSERT INTO visits (id, referrer, "userAgent", body, payload, labels, attrs)
		SELECT (SELECT count(*) FROM visits), long, long, huge,
			jsonb_build_object('event_id', long, 'from', long, long, 1), ARRAY[long], hstore(long, long)
		FROM (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 100) i) a (long),
			(SELECT string_agg(md5(i::text), ' ') FROM generate_series(1, 40000) i) b (huge)`
	for filter, want := range longValueCases {
		t.Run(filter, func(t *testing.T) {
			plan := indexCase{schema: visits, workload: "SELECT * FROM visits WHERE " + filter}.plan(t)
			if diff := cmp.Diff(want, markHeld(plan)); diff != "" {
				t.Fatalf("indexes (-want +got):\n%s", diff)
			}
			finding := plan.Findings[0]
			db.MustExec("TRUNCATE visits")
			db.MustUp(finding.Steps)
			_, err := db.Conn.Exec(t.Context(), insert)
			if held := slices.Contains(finding.Hazards, pattern.LongValues); held != (err != nil) {
				t.Errorf("held: %t, but the insert gave %v", held, err)
			}
			db.MustDown(finding.Steps)
		})
	}
}

func markHeld(plan *pipeline.Plan) []string {
	var indexes []string
	for _, finding := range plan.Findings {
		for _, index := range concurrentSteps(&pipeline.Plan{Findings: []pipeline.Finding{finding}}) {
			if slices.Contains(finding.Hazards, pattern.LongValues) {
				index = "held: " + index
			}
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func TestLongKeys(t *testing.T) {
	wide := stats.Stats{{Schema: "public", Name: "visits"}: {
		Rows: 1e6, Columns: map[string]stats.Column{"flavor": {Width: 150, Distinct: 1e5}},
	}}
	check(t, []indexCase{
		{
			name: "a field with few values gets no hash index", schema: visits,
			workload: `SELECT * FROM visits WHERE payload ->> 'status' = $1`,
			want:     []string{"visits ((payload ->> 'status'))"},
		},
		{
			name: "wide in the statistics", schema: visits, stats: wide,
			workload: `SELECT * FROM visits WHERE flavor = $1`, want: []string{"visits USING hash (flavor)"},
		},
		{
			name: "once allowed, the B-tree replaces the hash index", schema: visits,
			workload: `SELECT * FROM visits WHERE referrer = $1 ORDER BY at LIMIT 5`,
			want:     []string{"visits (referrer, at)"},
		},
	})
}

func TestAnExpressionIndexIsAnalyzed(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec(visits + `INSERT INTO visits (id, email) SELECT i, i FROM generate_series(1, 100) i;`)
	plan := indexCase{schema: visits, workload: `SELECT * FROM visits WHERE lower(email) = $1`}.plan(t)
	db.MustUp(plan.Findings[0].Steps)
	if got := db.MustRows(`SELECT count(*) FROM pg_stats WHERE tablename = 'visits_lower_email_idx'`)[0]; got != "1" {
		t.Errorf("the index has %s rows in pg_stats, want 1", got)
	}
}
