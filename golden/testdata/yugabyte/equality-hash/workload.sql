-- name: GetAccount
SELECT name FROM accounts WHERE id = $1;
