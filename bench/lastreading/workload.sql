-- name: DISTINCT-ON
SELECT DISTINCT ON (truck_id) truck_id, ts, milage FROM truck_readings ORDER BY truck_id, ts DESC;

-- name: LATERAL
SELECT t.id, r.ts, r.milage FROM trucks t,
LATERAL (SELECT ts, milage FROM truck_readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1) r;

-- name: max
SELECT truck_id, max(ts) FROM truck_readings GROUP BY truck_id;

-- name: joined-back
SELECT r.* FROM truck_readings r
JOIN (SELECT truck_id, max(ts) AS ts FROM truck_readings GROUP BY truck_id) m USING (truck_id, ts);

-- name: row_number
SELECT truck_id, ts, milage FROM (
  SELECT *, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) AS place FROM truck_readings) r
WHERE place = 1;

-- name: loose-scan
WITH RECURSIVE l AS (
  (SELECT * FROM truck_readings ORDER BY truck_id DESC, ts DESC LIMIT 1)
  UNION ALL SELECT n.* FROM l,
  LATERAL (SELECT * FROM truck_readings WHERE truck_id < l.truck_id ORDER BY truck_id DESC, ts DESC LIMIT 1) n)
SELECT * FROM l;
