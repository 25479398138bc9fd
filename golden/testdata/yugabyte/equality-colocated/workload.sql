-- name: GetAccount
SELECT name FROM accounts WHERE id = $1;

SELECT id FROM accounts WHERE name = $1;
