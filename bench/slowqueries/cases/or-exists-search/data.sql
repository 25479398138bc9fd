INSERT INTO spotters (login) SELECT 's' || g FROM generate_series(1, 2000) g;
INSERT INTO spottings (bird, spotter_id, made, note)
SELECT left(md5((g / 5)::text), 10), 1 + g % 2000, timestamptz '2026-01-01' + g * interval '1 min', repeat('n', 250)
FROM generate_series(1, 40000) g;
