-- name: Tail
SELECT * FROM log ORDER BY ts DESC LIMIT 20;
