-- name: Recent
SELECT ts, milage FROM readings WHERE truck_id = $1 AND ts >= $2;

-- name: Purge
DELETE FROM readings WHERE ts < now() - interval '1 year';
