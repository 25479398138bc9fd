-- name: Purge
DELETE FROM events WHERE at < now() - interval '1 year';

-- name: Counts
SELECT * FROM event_counts;
