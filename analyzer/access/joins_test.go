package access_test

import "testing"

func TestJoins(t *testing.T) {
	expect(t, shop, filters, [][2]string{
		{`SELECT 1 FROM users u JOIN orders o ON o.user_id = u.id WHERE u.id = $1`,
			`users id = $1, id = orders.user_id | orders user_id = users.id, so user_id = $1`},
		{`SELECT 1 FROM users u, orders o, archive a WHERE u.id = o.user_id AND u.id = a.user_id`,
			`users id = orders.user_id, id = archive.user_id | orders user_id = users.id,` +
				` so user_id = archive.user_id | archive user_id = users.id, so user_id = orders.user_id`},
		{`SELECT org FROM users JOIN orders USING (org)`, `users org = orders.org | orders org = users.org`},
		{`SELECT id FROM users NATURAL JOIN orders`,
			`users id = orders.id, org = orders.org | orders id = users.id, org = users.org`},
		{`SELECT 1 FROM (users u JOIN items i ON true) AS j WHERE j.sku = $1`, `users | items sku = $1`},
		{`SELECT 1 FROM users u JOIN orders o ON u.org + o.org > 3`, `users other(org) | orders other(org)`},
		{`SELECT 1 FROM users u, orders o WHERE u.name = 'a' AND o.org = 1 OR u.name = 'b' AND o.org = 2`,
			`users name in 'a' 'b' | orders org in '1' '2'`},
		{`SELECT 1 FROM users u, orders o WHERE u.name = 'a' OR o.org = 1`, `users other(name) | orders other(org)`},
		{`SELECT 1 FROM unnest($1::bigint[]) AS wanted(id) JOIN users USING (id)`, `users id = rows($1)`},
		{`SELECT 1 FROM users u, unnest(u.tags) tag WHERE u.name = tag`, `users other(name)`},
		{`UPDATE orders o SET org = u.org FROM users u WHERE u.id = o.user_id AND u.active`,
			`orders user_id = users.id | users id = orders.user_id, active = 'true'`},
	})
}

func TestOuterJoins(t *testing.T) {
	const from = `SELECT 1 FROM users u LEFT JOIN orders o ON o.user_id = u.id `
	expect(t, shop, filters, [][2]string{
		{from + `AND u.active AND o.org = 1`, `users | orders <outer> user_id = users.id, org = '1'`},
		{from + `WHERE u.id = $1`, `users id = $1 | orders <outer> user_id = users.id, so user_id = $1`},
		{from + `WHERE o.org = 1`, `users id = orders.user_id | orders org = '1', user_id = users.id`},
		{from + `WHERE COALESCE(o.org, 1) = 1`, `users | orders <outer> user_id = users.id`},
		{from + `WHERE $1 IS NULL OR o.org = $1`, `users | orders <outer> user_id = users.id`},
		{from + `WHERE o.id IS NULL`, `users | orders <anti> user_id = users.id`},
		{from + `WHERE o.status IS NULL`, `users | orders <outer> user_id = users.id`},
		{from + `JOIN items i ON i.order_id = o.id`,
			`users id = orders.user_id | orders id = items.order_id, user_id = users.id | items order_id = orders.id`},
		{from + `LEFT JOIN items i ON i.order_id = o.id`,
			`users | orders <outer> user_id = users.id | items <outer> order_id = orders.id`},
		{`SELECT 1 FROM orders o RIGHT JOIN users u ON o.user_id = u.id`, `orders <outer> user_id = users.id | users`},
		{`SELECT 1 FROM users u FULL JOIN orders o ON o.user_id = u.id`, `users <outer> | orders <outer>`},
		{`SELECT 1 FROM users u FULL JOIN orders o ON o.user_id = u.id WHERE o.org = 1`,
			`users <outer> id = orders.user_id | orders org = '1'`},
		{`SELECT 1 FROM users u LEFT JOIN (SELECT user_id, COALESCE(org, 0) AS org FROM orders) o ON o.user_id = u.id
			WHERE o.org IS NULL`,
			`users | orders <outer> user_id = users.id`},
	})
}

func TestSubqueriesInConditions(t *testing.T) {
	const users = `SELECT 1 FROM users u WHERE `
	expect(t, shop, filters, [][2]string{
		{users + `EXISTS (SELECT * FROM orders WHERE user_id = u.id AND org = 1)`,
			`users id = orders.user_id | orders <semi> user_id = users.id, org = '1'`},
		{users + `id = $1 AND NOT EXISTS (SELECT FROM orders WHERE user_id = u.id)`,
			`users id = $1 | orders <anti> user_id = users.id, so user_id = $1`},
		{users + `active OR EXISTS (SELECT FROM orders WHERE user_id = u.id)`,
			`users [active = 'true' or other(id)] | orders <semi> user_id = users.id`},
		{users + `id IN (SELECT user_id FROM orders)`,
			`users id in computed(orders.user_id) | orders <semi> user_id = users.id`},
		{users + `id IN (SELECT user_id FROM orders LIMIT 5)`, `users id in computed(orders.user_id) | orders <semi>`},
		{users + `(org, id) IN (SELECT org, user_id FROM orders GROUP BY 1, 2)`,
			`users org in computed(orders.org), id in computed(orders.user_id) | orders <semi>`},
		{users + `id IN (SELECT unnest($1::bigint[]))`, `users id in computed($1)`},
		{users + `id = ANY(ARRAY(SELECT user_id FROM orders))`, `users id in computed(orders) | orders`},
		{users + `id NOT IN (SELECT user_id FROM orders)`, `users id <> computed(orders.user_id) | orders <anti>`},
		{users + `$1 OR id IN (SELECT user_id FROM orders)`, `users maybe other(id) | orders <semi>`},
		{users + `id = (SELECT max(user_id) FROM orders)`, `users id = computed(orders) | orders`},
		{users + `org = (SELECT max(org) FROM orders WHERE user_id = u.id)`,
			`users other(org id) | orders <lateral> user_id = users.id`},
	})
}

func TestPullUpAndPushDown(t *testing.T) {
	expect(t, shop, filters, [][2]string{
		{`SELECT id FROM open_orders WHERE buyer = $1`, `orders user_id = $1, status = 'open'`},
		{`SELECT units FROM open_orders`, `orders status = 'open' | items <lateral> order_id = orders.id`},
		{`SELECT * FROM spend WHERE user_id = $1 AND total > 5`, `orders user_id = $1`},
		{`SELECT * FROM users u JOIN spend s ON s.user_id = u.id`, `users id = orders.user_id | orders`},
		{`SELECT * FROM users u LEFT JOIN spend s ON s.user_id = u.id WHERE u.id = $1`,
			`users id = $1 | orders so user_id = $1`},
		{`SELECT * FROM all_orders WHERE org = $1`, `orders org = $1 | archive org = $1`},
		{`SELECT 1 FROM users u JOIN all_orders o ON o.user_id = u.id`,
			`users id = orders+archive | orders user_id = users.id | archive user_id = users.id`},
		{`SELECT * FROM (SELECT id FROM orders UNION SELECT id FROM archive) s WHERE id = 1`,
			`orders id = '1' | archive id = '1'`},
		{`SELECT * FROM (SELECT id FROM orders EXCEPT SELECT id FROM archive) s WHERE id = 1`, `orders | archive`},
		{`SELECT * FROM (SELECT * FROM orders LIMIT 5) s WHERE org = 1`, `orders`},
		{`SELECT * FROM (SELECT DISTINCT ON (user_id) * FROM orders) s WHERE org = 1 AND user_id = 2`,
			`orders user_id = '2'`},
		{`SELECT * FROM (SELECT *, rank() OVER w FROM orders WINDOW w AS (PARTITION BY org)) s WHERE org = 1
			AND user_id = 2 AND rank = 1`, `orders org = '1'`},
		{`SELECT org FROM orders GROUP BY org HAVING org > 1 AND count(*) > 1`, `orders org > '1'`},
		{`SELECT * FROM (SELECT lower(name) FROM users) s(n) WHERE n = $1`, `users {lower(name)} = $1`},
		{`SELECT * FROM users u, LATERAL (SELECT * FROM orders WHERE user_id = u.id LIMIT 1) o WHERE o.org = u.org`,
			`users other(org) | orders <lateral> user_id = users.id`},
		{`SELECT * FROM users u, LATERAL (SELECT * FROM orders WHERE user_id = u.id) o`,
			`users id = orders.user_id | orders user_id = users.id`},
	})
}

func TestCTEs(t *testing.T) {
	expect(t, shop, filters, [][2]string{
		{`WITH o AS (SELECT * FROM orders) SELECT * FROM o WHERE org = 1`, `orders org = '1'`},
		{`WITH o AS MATERIALIZED (SELECT * FROM orders) SELECT * FROM o WHERE org = 1`, `orders`},
		{`WITH o AS (SELECT * FROM orders) SELECT * FROM o a, o b WHERE a.org = 1`, `orders`},
		{`WITH o AS NOT MATERIALIZED (SELECT * FROM orders) SELECT * FROM o a, o b WHERE a.org = 1`,
			`orders org = '1' | orders`},
		{`WITH orders AS (SELECT * FROM orders WHERE org = 1), unused AS (SELECT * FROM items) SELECT * FROM orders`,
			`orders org = '1'`},
		{`WITH p AS (SELECT $1::int AS org) SELECT 1 FROM users JOIN p USING (org)`, `users org = $1`},
		{`WITH RECURSIVE chain(n) AS (SELECT id FROM orders WHERE id = $1 UNION ALL SELECT o.id FROM chain
			JOIN orders o ON o.user_id = n) SELECT n FROM chain WHERE n > 3`,
			`orders id = $1 | orders user_id = orders.id`},
		{`WITH gone AS (DELETE FROM orders WHERE org = $1 RETURNING id) DELETE FROM items USING gone
			WHERE order_id = gone.id`,
			`orders org = $1 | items order_id = orders.id`},
		{`WITH gone AS (DELETE FROM orders WHERE org = $1) SELECT 1`, `orders org = $1`},
	})
}

func TestOrderGroupAndLimit(t *testing.T) {
	expect(t, shop, arrangement, [][2]string{
		{`SELECT at AS id, org FROM orders ORDER BY id DESC NULLS LAST, 2, $1 LIMIT $2 OFFSET 5`,
			`orders order at desc nulls swapped, org limit $2 offset '5'`},
		{`SELECT 1 FROM orders ORDER BY CASE WHEN $1 THEN at END DESC, CASE WHEN NOT $1 THEN at END, id`,
			`orders order at desc, id`},
		{`SELECT * FROM orders ORDER BY random() LIMIT ALL`, `orders`},
		{`SELECT 1 FROM users u JOIN orders o ON true ORDER BY u.name, o.at FETCH FIRST 3 ROWS ONLY`,
			`users order name ... limit '3' | orders limit '3'`},
		{`SELECT 1 FROM users u LEFT JOIN orders o ON true ORDER BY o.at`, `users | orders`},
		{`SELECT id FROM open_orders ORDER BY buyer LIMIT 5`, `orders order user_id limit '5'`},
		{`SELECT * FROM all_orders ORDER BY at DESC LIMIT 5`,
			`orders order at desc limit '5' | archive order at desc limit '5'`},
		{`SELECT at FROM orders UNION ALL SELECT at FROM archive ORDER BY 1 LIMIT 5`,
			`orders order at limit '5' | archive order at limit '5'`},
		{`SELECT at FROM orders UNION SELECT at FROM archive ORDER BY 1 LIMIT 5`, `orders | archive`},
		{`SELECT * FROM (SELECT * FROM orders ORDER BY at) s LIMIT 5`, `orders order at limit '5'`},
		{`SELECT * FROM (SELECT * FROM orders ORDER BY at) s ORDER BY org LIMIT 5`, `orders order at`},
		{`SELECT count(*) FROM all_orders LIMIT 5`, `orders | archive`},
		{`SELECT date_trunc('day', at) AS day, sum(total) FROM orders GROUP BY day ORDER BY 2`,
			`orders group {date_trunc('day', at)}! aggregates`},
		{`SELECT org FROM orders GROUP BY ROLLUP (org)`, `orders aggregates`},
		{`SELECT DISTINCT ON (org) * FROM orders ORDER BY org, at DESC`,
			`orders order org, at desc group org aggregates`},
		{`SELECT row_number() OVER (PARTITION BY org ORDER BY at DESC) FROM orders`,
			`orders order org, at desc aggregates`},
		{`SELECT min(at), max(at) FROM orders`, `orders extremes at, at desc aggregates`},
		{`SELECT max(at), count(*) FROM orders`, `orders aggregates`},
		{`SELECT max(at) FILTER (WHERE org = 1) FROM orders`, `orders aggregates`},
		{`SELECT EXISTS (SELECT DISTINCT org FROM orders ORDER BY org)`, `orders limit '1'`},
	})
}

func TestReadsAndWrites(t *testing.T) {
	expect(t, shop, columns, [][2]string{
		{`SELECT i.* FROM items i JOIN orders o ON o.id = order_id ORDER BY at FOR UPDATE OF o`,
			`items reads(order_id line sku qty) | orders reads(id at) locks`},
		{`SELECT to_jsonb(i) FROM items i`, `items reads(order_id line sku qty)`},
		{`SELECT buyer FROM open_orders FOR SHARE`, `orders reads(user_id status) locks`},
		{`SELECT org FROM all_orders`, `orders reads(org) | archive reads(org)`},
		{`SELECT 1 FROM (SELECT org FROM orders UNION SELECT org FROM archive) s`,
			`orders reads(org) | archive reads(org)`},
		{`SELECT EXISTS (SELECT * FROM items WHERE sku = $1)`, `items reads(sku)`},
		{`INSERT INTO items VALUES ($1, $2) RETURNING old.sku, new.qty`,
			`items insert reads(sku qty) writes(order_id line)`},
		{`INSERT INTO items VALUES ($1, $2) RETURNING sku`, `items insert reads(sku) writes(order_id line)`},
		{`INSERT INTO archive (id, org) SELECT id, org FROM orders`,
			`archive insert writes(id org) | orders reads(id org)`},
		{`INSERT INTO items (order_id, line) VALUES (1, 1) ON CONFLICT ON CONSTRAINT items_pkey DO NOTHING`,
			`items insert writes(order_id line) conflict(order_id line)`},
		{`INSERT INTO orders AS o (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET total = o.total + excluded.org`,
			`orders insert writes(id) conflict(id) | orders update reads(id total) writes(total)`},
		{`UPDATE items SET (sku, qty) = (SELECT status, org FROM orders WHERE id = order_id)`,
			`items update reads(order_id) writes(sku qty) | orders reads(id org status)`},
		{`UPDATE open_orders SET buyer = $1 WHERE id = $2`, `orders update reads(id status) writes(user_id)`},
		{`MERGE INTO archive a USING orders o ON a.id = o.id WHEN MATCHED AND o.org = 1 THEN DELETE
			WHEN MATCHED THEN UPDATE SET total = o.total WHEN NOT MATCHED THEN INSERT (id) VALUES (id)`,
			`orders reads(id org total) | archive delete reads(id)` +
				` | archive update reads(id) writes(total) | archive insert writes(id)`},
		{`REFRESH MATERIALIZED VIEW sold`, `items reads(sku qty)`},
		{`COPY items (sku) FROM STDIN`, `items insert writes(sku)`},
		{`EXPLAIN DELETE FROM items WHERE qty = 0`, `items delete reads(qty)`},
	})
}
