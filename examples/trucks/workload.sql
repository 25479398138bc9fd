-- name: AddReading
-- calls: 20000
INSERT INTO truck_readings (truck_id, ts, milage) VALUES ($1, now(), $2);

-- name: LatestReadings
-- calls: 500
SELECT DISTINCT ON (truck_id) truck_id, ts, milage
FROM truck_readings
ORDER BY truck_id, ts DESC;

-- name: SilentTrucks
-- calls: 100
SELECT truck_id, max(ts) AS last_seen
FROM truck_readings
GROUP BY truck_id
HAVING max(ts) < now() - interval '1 day';

-- name: RecentFaults
-- calls: 2000
-- args: 7
SELECT truck_id, ts
FROM truck_readings
WHERE fault_code = $1 AND ts > now() - interval '30 days'
ORDER BY ts DESC
LIMIT 50;

-- name: Purge
DELETE FROM truck_readings WHERE ts < now() - interval '1 year';
