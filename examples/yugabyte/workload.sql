-- name: DeviceHistory
-- calls: 40000
SELECT ts, celsius FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 100;

-- name: AddReading
-- calls: 2000000
INSERT INTO readings (device_id, celsius) VALUES ($1, $2);

-- name: DevicesAtSite
-- calls: 3000
SELECT id, serial_number FROM devices WHERE site = $1;

-- name: NewestReleases
-- calls: 500
SELECT number, notes FROM releases ORDER BY number DESC LIMIT 5;

-- name: RaiseAlert
-- calls: 90000
INSERT INTO alerts (device_id, level) VALUES ($1, $2);

-- name: NewestAlerts
-- calls: 6000
SELECT id, device_id, level FROM alerts ORDER BY raised_at DESC LIMIT 50;
