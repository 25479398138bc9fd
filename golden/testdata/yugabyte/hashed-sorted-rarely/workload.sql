INSERT INTO tasks (kind) VALUES ($1);

-- calls: 5000
SELECT kind FROM tasks WHERE id = $1;

-- name: Oldest
SELECT id FROM tasks ORDER BY id LIMIT 1;
