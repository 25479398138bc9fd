INSERT INTO places (land, region, town) SELECT 'no', 'r' || g % 2, 't' || g FROM generate_series(1, 100) g;
INSERT INTO adverts (class, live, made, body)
SELECT 'listing', true, timestamp '2026-01-01' + g * interval '1 min', repeat('b', 300)
FROM generate_series(1, 40000) g;
INSERT INTO placings SELECT 1 + (g + k * 2) % 100, g FROM generate_series(1, 40000) g, generate_series(0, 1) k;
