INSERT INTO papers (kind, changed, title)
SELECT 'k' || g % 2, timestamptz '2026-01-01' + g * interval '1 min', repeat('t', 100) FROM generate_series(1, 30000) g;
INSERT INTO credits (paper_id, name) SELECT 1 + g / 3 % 30000, md5(g::text) FROM generate_series(1, 90000) g;
