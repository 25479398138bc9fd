-- Rebuilt from https://github.com/Kinto/kinto/pull/3645
-- The application's own function around a time kept its index from serving the range and the order.
-- rewrite
SELECT id, millis(changed), body FROM entries
WHERE folder = $1 AND sort = $2 AND changed > timestamp 'epoch' + $3 * interval '1 ms' ORDER BY changed DESC LIMIT 25;
