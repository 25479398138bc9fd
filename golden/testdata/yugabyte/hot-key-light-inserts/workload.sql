-- calls: 20
INSERT INTO events (kind) VALUES ($1);

-- calls: 9000
SELECT id, kind FROM events WHERE id > $1 ORDER BY id LIMIT 100;
