-- name: Unsent
SELECT id FROM orders o
WHERE placed_at < now() - interval '2 days' AND NOT EXISTS (SELECT FROM parcels p WHERE p.order_id = o.id);

-- name: Billed
SELECT o.id, i.cents FROM orders o JOIN invoices i ON i.order_id = o.id;
