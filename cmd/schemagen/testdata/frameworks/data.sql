-- Rows for the tables that each application's first migration makes.
INSERT INTO readers (id, email) SELECT n, 'Reader' || n || '@example.test' FROM generate_series(1, 20000) n;
INSERT INTO orders (id, reader_id, status, total_cents, placed_at)
SELECT n, n * 7 % 500 + 1, CASE WHEN n % 100 > 0 THEN 'sent' END, n % 9000, '2026-01-01'::timestamp + n * interval '1 min'
FROM generate_series(1, 30000) n;
VACUUM ANALYZE;
