INSERT INTO trips SELECT 'l' || g % 40, g, 1000 * g, 'd' FROM generate_series(1, 15000) g;
INSERT INTO stops (line, number, name, at)
SELECT 'l' || g % 40, g, (ARRAY['start', 'middle', 'end'])[k], 1000 * g + k
FROM generate_series(1, 15000) g, generate_series(1, 3) k;
