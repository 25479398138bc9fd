-- name: LatestReadings
SELECT DISTINCT ON (truck_id) truck_id, ts, milage FROM truck_readings ORDER BY truck_id, ts DESC;

-- name: SilentTrucks
SELECT truck_id, max(ts) FROM truck_readings GROUP BY truck_id HAVING max(ts) < :since;

-- name: Fleet
SELECT t.plate, r.milage FROM trucks t
LEFT JOIN LATERAL (SELECT milage FROM truck_readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1) r ON true;

-- name: Ranked
SELECT truck_id, milage FROM (
  SELECT truck_id, milage, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) AS place FROM truck_readings) r
WHERE place = 1;

-- name: NoneNewer
SELECT * FROM truck_readings r
WHERE NOT EXISTS (SELECT FROM truck_readings n WHERE n.truck_id = r.truck_id AND n.ts > r.ts);

INSERT INTO truck_readings (truck_id, ts, milage) VALUES ($1, $2, $3);
