SELECT DISTINCT ON (truck_id) truck_id, ts, milage FROM truck_readings ORDER BY truck_id, ts DESC;
