-- Rebuilt from https://github.com/k3s-io/kine/pull/764
-- The limit applied only after the newest row of every key had been fetched.
-- rewrite
SELECT v.id, v.path, v.body FROM versions v JOIN (
  SELECT max(id) AS id FROM versions WHERE path >= $1 AND path < $2 GROUP BY path ORDER BY path LIMIT $3
) newest USING (id) ORDER BY v.path;
