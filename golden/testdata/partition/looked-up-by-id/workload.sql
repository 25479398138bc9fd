-- name: Purge
DELETE FROM events WHERE at < now() - interval '1 year';

-- name: Event
-- calls: 5000
SELECT kind FROM events WHERE id = $1;
