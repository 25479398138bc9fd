-- name: Window
SELECT at_ms, price FROM ticks WHERE symbol = $1 AND at_ms > $2;
