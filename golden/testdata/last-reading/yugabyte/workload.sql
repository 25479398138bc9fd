-- name: LatestReadings
SELECT DISTINCT ON (truck_id) truck_id, ts, milage FROM truck_readings ORDER BY truck_id, ts DESC;

-- name: SilentTrucks
SELECT truck_id FROM truck_readings GROUP BY truck_id HAVING max(ts) < $1;
