INSERT INTO entries
SELECT 'e' || g, 'f' || g % 10, 'record', timestamp '2026-01-01' + g * interval '1 s',
  jsonb_build_object('k', repeat('j', 150))
FROM generate_series(1, 60000) g;
