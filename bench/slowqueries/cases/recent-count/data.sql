INSERT INTO calls SELECT md5(g::text)::uuid, 'c' || g % 50, t, t, repeat('b', 200)
FROM generate_series(1, 80000) g, LATERAL (SELECT timestamptz '2026-01-01' + g * interval '5 s') AS at (t);
