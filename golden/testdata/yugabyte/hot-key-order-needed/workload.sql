-- calls: 500000
INSERT INTO events (kind) VALUES ($1);

-- name: Feed
-- calls: 9000
SELECT id, kind FROM events e WHERE id > $1 ORDER BY id LIMIT 100;
