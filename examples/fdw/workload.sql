-- name: AccountOrders
-- calls: 200
SELECT o.id, o.total_cents
FROM key_accounts a JOIN orders o ON o.customer_id = a.customer_id
WHERE a.id = $1;

-- name: QueueMailing
-- calls: 5
INSERT INTO mailings SELECT customer_id, 1 FROM key_accounts WHERE id <= 2000;

-- name: ProductTitle
-- calls: 50000
SELECT title FROM products WHERE id = $1;
