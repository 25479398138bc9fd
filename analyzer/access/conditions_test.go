package access_test

import "testing"

func where(table string, cases [][2]string) [][2]string {
	for i, c := range cases {
		cases[i] = [2]string{"SELECT 1 FROM " + table + " WHERE " + c[0], table + when(c[1] != "", " "+c[1])}
	}
	return cases
}

func TestKindsOfCondition(t *testing.T) {
	expect(t, shop, filters, where("users", [][2]string{
		{`id = $1 AND 5 < org AND 1 = 1`, `id = $1, org > '5'`},
		{`email::text = $1::text`, `email = $1`},
		{`active AND NOT active AND active = 'f' AND active IS TRUE`,
			`active = 'true', active = 'false', active = 'true'`},
		{`active IS NOT TRUE`, `other(active)`},
		{`org IN (1, $1) AND id = ANY($2::bigint[]) AND name IN ($3) AND mood = ANY('{calm,cross}')`,
			`org in '1' $1, id in $2, name = $3, mood in 'calm' 'cross'`},
		{`org NOT IN (1, 2) AND NOT name = 'a' AND id <> ALL($1)`, `org <> '1' '2', name <> 'a', id <> $1`},
		{`org BETWEEN $1 AND $2`, `org >= $1, org <= $2`},
		{`org NOT BETWEEN 1 AND 2`, `[org < '1' or org > '2']`},
		{`NOT (name IS NULL OR org > 3)`, `name not null, org <= '3'`},
		{`(org, id) = ($1, $2)`, `org = $1, id = $2`},
		{`(org, id) IN ((1, 2), (3, 4))`, `[org = '1', id = '2' or org = '3', id = '4']`},
		{`lower(email) = lower($1)`, `{lower(email)} = computed($1)`},
		{`name COLLATE "C" > $1 AND email < $2 COLLATE "C"`, `name/"C" > $1, email/"C" < $2`},
		{`$1 <@ tags AND prefs ? 'a' AND to_tsvector('english', name) @@ plainto_tsquery($2)`,
			`tags @> $1, prefs ? 'a', {to_tsvector('english', name)} @@ computed($2)`},
		{`$1 = ANY(tags) AND org = id AND $2 LIKE name AND name IS NOT DISTINCT FROM $3`,
			`other(tags), other(org id), other(name), other(name)`},
		{`ctid = $1 AND org = random()`, `other(), other(org)`},
	}))
}

func TestTypesThatDefeatAnIndex(t *testing.T) {
	expect(t, shop, filters, where("users", [][2]string{
		{`org = 1.5 AND id = $1::numeric AND code = $2::text AND id = ANY($3::float8[])`,
			`other(org), other(id), other(code), other(id)`},
		{`org = $1::bigint AND email = $2::text AND born > now() AND code IN ('a', 'b')`,
			`org = $1, email = $2, born > ago(0), code in 'a' 'b'`},
	}))
}

func TestPatterns(t *testing.T) {
	expect(t, shop, filters, where("users", [][2]string{
		{`name LIKE 'a%'`, `name LIKE 'a%' anchored`},
		{`name LIKE $1`, `name LIKE $1`},
		{`name LIKE $1 || '%' ESCAPE '!'`, `name LIKE computed($1) anchored`},
		{`name ILIKE '%' || $1 || '%'`, `name ILIKE computed($1) floating`},
		{`name LIKE concat('%', $1::text)`, `name LIKE computed($1) floating`},
		{`name LIKE concat($1::text, '%')`, `name LIKE computed($1)`},
		{`name ~ '^ab' AND email ~ '^a|b'`, `name ~ '^ab' anchored, email ~ '^a|b' floating`},
		{`starts_with(name, $1)`, `name ^@ $1 anchored`},
		{`name NOT LIKE 'a%'`, `other(name)`},
	}))
}

func TestOptionalFilters(t *testing.T) {
	for _, spelling := range []string{
		`($1::text IS NULL OR name = $1)`,
		`(name = sqlc.narg('name') OR sqlc.narg('name') IS NULL)`,
		`name = COALESCE($1, name)`,
		`COALESCE($1::text, name) = name`,
		`name = COALESCE(NULLIF($1, ''), name)`,
		`COALESCE(name = $1, true)`,
		`($1 = '' OR name = $1)`,
		`(NOT $2::bool OR name = $1)`,
		`($2::bool = false OR name = $1)`,
		`($1 IS NULL OR ($1 IS NOT NULL AND name = $1))`,
		`CASE WHEN $2::bool THEN name = $1 ELSE true END`,
		`CASE WHEN $1 IS NULL THEN 1 = 1 ELSE name = $1 END`,
		`CASE $2 WHEN 'all' THEN true ELSE name = $1 END`,
		`name = CASE WHEN $1 IS NULL THEN name ELSE $1 END`,
	} {
		expect(t, shop, filters, where("users", [][2]string{{spelling, `maybe name = $1`}}))
	}
	expect(t, shop, filters, where("users", [][2]string{
		{`(cardinality($1::int[]) = 0 OR org = ANY($1))`, `maybe org in $1`},
		{`($1 IS NULL OR org > $1 AND active)`, `maybe org > $1, maybe active = 'true'`},
		{`CASE WHEN $1 IS NULL THEN name IS NULL ELSE name = $1 END`, `[name is null or name = $1]`},
		{`(name IS NULL OR name = $1)`, `[name is null or name = $1]`},
		{`(current_user = 'admin' OR name = $1)`, `other(name)`},
		{`CASE WHEN active THEN name = $1 ELSE true END`, `other(active name)`},
	}))
}

func TestOr(t *testing.T) {
	expect(t, shop, filters, where("users", [][2]string{
		{`org = 1 OR org = $1 OR org IN (3, 4)`, `org in '1' $1 '3' '4'`},
		{`email = $1 OR name = $1`, `[email = $1 or name = $1]`},
		{`org = $1 AND active OR org = $1 AND name = $2`, `org = $1, [active = 'true' or name = $2]`},
		{`org = $1 OR org = $1 AND active`, `org = $1`},
		{`1 = 0 OR org = $1`, `org = $1`},
		{`true OR org = $1`, ``},
	}))
}

func TestKeysetPages(t *testing.T) {
	expect(t, shop, filters, where("users", [][2]string{
		{`(org, id) > ($1, $2)`, `(org id) > $1 $2`},
		{`($1, $2) > (org, id)`, `(org id) < $1 $2`},
		{`org > $1 OR (org = $1 AND id > $2)`, `(org id) > $1 $2`},
		{`(org = ? AND id <= ?) OR org < ?`, `(org id) <= $3 $2`},
		{`org > $1 OR org = $1 AND born > $2 OR org = $1 AND born = $2 AND id > $3`, `(org born id) > $1 $2 $3`},
		{`org > $1 OR org = $1 AND (born > $2 OR born = $2 AND id > $3)`, `(org born id) > $1 $2 $3`},
		{`$1 IS NULL OR org > $1 OR (org = $1 AND id > $2)`, `maybe (org id) > $1 $2`},
		{`org < $1 OR (org = $1 AND id > $2)`, `[org < $1 or org = $1, id > $2]`},
		{`org > 1 OR (org = 2 AND id > 3)`, `[org > '1' or org = '2', id > '3']`},
	}))
}

func TestRelativeTimes(t *testing.T) {
	for value, want := range map[string]string{
		`now() - interval '7 days'`:                     `ago(604800)`,
		`CURRENT_TIMESTAMP - '1 hour 30 min'::interval`: `ago(5400)`,
		`now() + interval '-2 weeks'`:                   `ago(1209600)`,
		`now() - interval '90' day`:                     `ago(7776000)`,
		`now() - interval '01:30:00'`:                   `ago(5400)`,
		`now() - interval 'P1MT1M'`:                     `ago(2592060)`,
		`current_date - 2`:                              `ago(172800)`,
		`now() - 3 * interval '1 day'`:                  `ago(259200)`,
		`now() - make_interval(days => 1)`:              `ago(86400)`,
		`date_trunc('day', now()) - interval '1 year'`:  `ago(31536000)`,
		`now() - $1`:                         `ago(0$1)`,
		`now() - $1 * interval '1 day'`:      `ago(0$1)`,
		`$1::timestamptz - interval '1 day'`: `computed($1)`,
		`date '2026-01-01'`:                  `'2026-01-01'`,
	} {
		expect(t, shop, filters, where("orders", [][2]string{{"at > " + value, "at > " + want}}))
	}
}

func TestRowLevelSecurity(t *testing.T) {
	const policies = shop + `
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON orders USING (org = current_setting('app.org')::int);
CREATE POLICY unpaid ON orders AS RESTRICTIVE FOR DELETE USING (status = 'open');
CREATE POLICY dormant ON items USING (qty > 0);
ALTER TABLE archive ENABLE ROW LEVEL SECURITY;
CREATE POLICY staff ON archive TO admin USING (true);
CREATE POLICY own ON archive TO app USING (user_id IN (SELECT id FROM users WHERE name = current_user));
ALTER TABLE users ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY tenant ON users USING (org = current_setting('app.org')::int);`
	expect(t, policies, filters, [][2]string{
		{`SELECT * FROM orders WHERE lower(status) = $1`, `orders {lower(status)} = $1, policy org = computed()`},
		{`DELETE FROM orders`, `orders policy org = computed(), policy status = 'open'`},
		{`INSERT INTO orders (id) VALUES (1)`, `orders`},
		{`SELECT * FROM items`, `items`},
		{`SELECT * FROM archive`, `archive policy other(user_id) | users <semi> name/"C" = computed()`},
		{`SELECT * FROM users WHERE lower(name) = $1 AND email = lower($2)`,
			`users other(name), email = computed($2), policy org = computed()`},
	})
}
