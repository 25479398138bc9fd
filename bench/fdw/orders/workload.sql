-- name: TwoRemoteOneLocal
-- args: 7
SELECT c.name, sum(o.total_cents)
FROM accounts a JOIN customers c ON c.id = a.customer_id JOIN orders o ON o.customer_id = c.id
WHERE a.manager_id = $1 GROUP BY c.name;

-- name: RemoteJoinWithSort
-- args: '2026-12-01 00:00Z'
SELECT o.id, c.name, o.total_cents FROM orders o JOIN customers c ON c.id = o.customer_id
WHERE o.placed_at >= $1 ORDER BY o.total_cents DESC, o.id;

-- name: SelectiveJoin
-- args: 7
SELECT o.id, o.total_cents FROM accounts a JOIN orders o ON o.customer_id = a.customer_id WHERE a.manager_id = $1;

-- name: BulkInsert
INSERT INTO audit_log SELECT id, 'reviewed' FROM accounts;

-- name: PointLookup
-- args: 4711
SELECT title, price_cents FROM products WHERE id = $1;
