-- name: Tail
SELECT * FROM log ORDER BY ts DESC LIMIT 50000;

-- name: Append
-- calls: 1000000
INSERT INTO log (message) VALUES ($1);
