-- calls: 900
SELECT * FROM readings WHERE device_id = $1;
-- calls: 40
SELECT * FROM readings WHERE device_id = $1 AND ts >= $2;
-- calls: 7000
SELECT * FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 1;
