INSERT INTO records SELECT 'k' || g % 4, g, timestamptz '2026-01-01' + g * interval '1 min', repeat('b', 100)
FROM generate_series(1, 20000) g;
INSERT INTO terms
SELECT 'k' || g % 4, g, 'p' || g % 4 || '.' || p, CASE p WHEN 1 THEN 'final' || g % 4 ELSE 'c' || (g * p) % 3000 END
FROM generate_series(1, 20000) g, generate_series(1, 8) p;
