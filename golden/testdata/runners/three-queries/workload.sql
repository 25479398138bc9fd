-- The migration lists every query that its index serves, with the calls.

-- calls: 20
SELECT * FROM readings WHERE device_id = $1;

-- calls: 300
SELECT * FROM readings WHERE device_id = $1 AND ts >= $2;

-- name: Latest
-- calls: 4000
SELECT * FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 1;
