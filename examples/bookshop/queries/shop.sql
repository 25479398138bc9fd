-- name: SignIn :one
-- calls: 9000
SELECT id, name FROM readers WHERE lower(email) = $1;

-- name: RecentOrders :many
-- calls: 30000
SELECT id, total_cents, placed_at FROM orders WHERE reader_id = $1 ORDER BY placed_at DESC LIMIT 20;

-- name: NextToPack :many
-- calls: 5000
SELECT id FROM orders WHERE status = 'new' ORDER BY placed_at LIMIT 10 FOR UPDATE SKIP LOCKED;

-- name: SearchBooks :many
-- calls: 2000
SELECT id, title FROM books WHERE title ILIKE '%' || $1 || '%';

-- name: PlaceOrder :exec
-- calls: 3000
INSERT INTO orders (reader_id, book_id, status, total_cents) VALUES ($1, $2, 'new', $3);

-- name: WithdrawBook :exec
-- calls: 10
DELETE FROM books WHERE id = $1;
