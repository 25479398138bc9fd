INSERT INTO beacons (name) SELECT 'b' || g FROM generate_series(1, 500) g;
INSERT INTO pulses (beacon_id, status, added, detail)
SELECT 1 + g % 500, CASE WHEN g > 99000 AND g % 20 = 0 THEN 3 ELSE 1 + g % 2 END, '2026-01-01', repeat('d', 100)
FROM generate_series(1, 100000) g;
