-- name: Recent
-- calls: 5000
SELECT ts, value FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 20;
