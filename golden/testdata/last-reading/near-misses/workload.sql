-- name: OneTruck
SELECT ts, milage FROM truck_readings WHERE truck_id = $1 ORDER BY ts DESC LIMIT 1;

-- name: AsOf
SELECT DISTINCT ON (truck_id) truck_id, ts FROM truck_readings WHERE ts <= $1 ORDER BY truck_id, ts DESC;

-- name: Counted
SELECT truck_id, max(ts), count(*) FROM truck_readings GROUP BY truck_id;
