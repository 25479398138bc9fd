UPDATE readings SET value = value + 1 WHERE id = $1;
SELECT value FROM readings WHERE device_id = $1;
