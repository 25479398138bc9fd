INSERT INTO requests SELECT md5(g::text), 'completed', timestamptz '2026-01-01' + g * interval '1 min'
FROM generate_series(1, 40000) g;
INSERT INTO builds (tag) SELECT md5(g::text) FROM generate_series(1, 40000) g;
INSERT INTO faults (build_id, message) SELECT 2 * g, repeat('m', 300) FROM generate_series(1, 20000) g;
