-- name: Purge
DELETE FROM events WHERE at < now() - interval '1 year';

-- name: Record
INSERT INTO events (id, kind, at) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET at = excluded.at;

-- name: Today
SELECT id, kind, count(*) FROM events WHERE at >= current_date GROUP BY id;
