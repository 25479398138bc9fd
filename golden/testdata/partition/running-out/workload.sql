-- name: Purge
-- args: '2026-01-10'
DELETE FROM events WHERE at <= $1;
