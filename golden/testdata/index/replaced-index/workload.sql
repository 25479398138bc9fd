SELECT * FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 10;
