package rewrite_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/pgtest"
)

// The property test's schema has neither arrays nor citext.
func TestAddedSearchConditionsKeepTheRows(t *testing.T) {
	const ddl = `CREATE EXTENSION citext;
		CREATE TABLE pieces (id int, road_id int, name citext); CREATE TABLE roads (id int PRIMARY KEY, members int[]);`
	db := pgtest.Database(t)
	db.MustExec(ddl + `INSERT INTO pieces VALUES (1, 7, 'Ab'), (2, 7, 'aB_'), (NULL, 7, NULL), (3, 8, 'b');
		INSERT INTO roads VALUES (1, '{1,1,NULL}'), (2, '{{2},{3}}'), (3, NULL), (4, '{}')`)
	r, queries := load(t, ddl, `
-- name: join-by-array
SELECT p.id, r.id FROM pieces p LEFT JOIN roads r ON p.id = ANY (r.members) WHERE p.road_id = 7 ORDER BY 1, 2;
-- name: none
SELECT p.id FROM pieces p JOIN roads r ON p.id = ANY (r.members) WHERE r.id = 2;
-- name: citext-pattern
SELECT id FROM pieces WHERE name LIKE 'ab%' ORDER BY 1;
-- name: none
SELECT id FROM pieces WHERE name NOT LIKE 'ab%';`)
	for _, q := range queries {
		rewritten, changes := r.Rewrite(q)
		if got := rulesOf(changes); got != q.Name {
			t.Errorf("%s: got %s", q.SQL, got)
		}
		if diff := cmp.Diff(db.MustRows(q.SQL), db.MustRows(rewritten.SQL)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", rewritten.SQL, diff)
		}
	}
}
