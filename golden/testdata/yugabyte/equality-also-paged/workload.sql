-- name: GetAccount
SELECT name FROM accounts WHERE id = $1;

SELECT id, name FROM accounts WHERE id > $1 ORDER BY id LIMIT 50;
