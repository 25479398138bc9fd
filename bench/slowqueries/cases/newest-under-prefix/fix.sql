-- Rebuilt from https://github.com/k3s-io/kine/issues/77
-- For a small limit, the planner walked the primary key and tested each row against a grouped subquery.
-- rewrite
SELECT * FROM (
  SELECT v.id, v.path, v.body
  FROM versions v JOIN (SELECT max(id) AS id FROM versions WHERE path LIKE $1 GROUP BY path) newest ON newest.id = v.id
  WHERE v.gone = 0 OR $2 OFFSET 0) listed
ORDER BY id LIMIT 2;
