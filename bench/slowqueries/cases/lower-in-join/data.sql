INSERT INTO things (sort, host, active, note)
SELECT 2, 'Host' || g / 12, 1, repeat('n', 80) FROM generate_series(1, 50000) g;
INSERT INTO states SELECT g, g % 4, repeat('o', 80) FROM generate_series(1, 50000) g;
