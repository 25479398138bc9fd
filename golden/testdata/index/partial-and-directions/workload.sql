SELECT id FROM readings WHERE status = 'open' ORDER BY ts LIMIT 50;
SELECT id FROM readings ORDER BY device_id, ts DESC LIMIT 20;
