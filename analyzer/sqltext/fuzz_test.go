package sqltext

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seeds = []string{
	"CREATE TABLE t (a int GENERATED ALWAYS AS (1), NOT NULL a, PRIMARY KEY ((a, b) HASH, c DESC)) WITH (colocation " +
		"= true) SPLIT INTO 2 TABLETS;",
	"ALTER TABLE t ALTER CONSTRAINT c NOT ENFORCED, ADD FOREIGN KEY (a, PERIOD b) REFERENCES p; CREATE TABLEGROUP g",
	"CREATE INDEX NONCONCURRENTLY ON t ((a, f(b)) HASH); COPY t FROM stdin;\n1\n\\.\n\\gset\n" +
		"INSERT INTO U&\"t\" VALUES (1)",
	"-- name: A :one\nSELECT sqlc.embed(t), interval ? day, %(a)s, E'\\'' FROM t WHERE a IN :b AND c IN ($1 /*, ... " +
		"*/, -1) ORDER BY 1",
	"\\if false\nSELECT 1;\n\\else\n-- :name a\nSELECT /*~ (if x */ :v*:a-b /*~*/ 1 /*~ ) ~*/ FROM (VALUES %s) AS v " +
		"(a, b);\n\\endif",
	"MERGE INTO t USING JSON_TABLE(a, '$' COLUMNS (b int)) j ON json_value(a, '$' RETURNING int) WHEN NOT MATCHED " +
		"BY SOURCE THEN DELETE RETURNING WITH (OLD AS o) o.a",
}

func FuzzRead(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(checkText)
}

// Changing whole tokens reaches the lifts far sooner than changing bytes.
func TestShuffledTokens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spare := Tokens(strings.Join(seeds, " "))
	for i := 0; i < 10_000 && !t.Failed(); i++ {
		tokens := Tokens(seeds[i%len(seeds)])
		for range 1 + random.IntN(3) {
			at, from := random.IntN(len(tokens)+1), random.IntN(len(spare)-3)
			cut := []int{0, 1, 2, len(tokens)}[random.IntN(4)]
			tokens = slices.Replace(tokens, at, min(len(tokens), at+cut), spare[from:from+random.IntN(3)]...)
		}
		text := ""
		for _, token := range tokens {
			text += token.Text + []string{" ", " ", " ", " ", " ", "\n", ""}[random.IntN(7)]
		}
		checkText(t, text)
	}
}

func checkText(t *testing.T, text string) {
	file, err := Decode("fuzz.sql", []byte(text))
	if err != nil {
		return
	}
	Postgres(file.Text)
	for _, s := range append(Schema(file), Queries(file)...) {
		if (s.Node == nil) == (s.Err == nil) || !strings.HasPrefix(file.Text[s.offset:], s.Text) ||
			s.Line != 1+strings.Count(file.Text[:s.offset], "\n") {
			t.Errorf("%+v", s)
		}
		_, _ = s.Respell(s.SQL)
	}
	new(Shaper).Each(file.Text, func(shape Shape, _ bool) {
		for _, token := range Tokens(shape.SQL()) {
			if token.Kind == String {
				t.Errorf("a constant is left in %s", shape.SQL())
			}
		}
	})
}
