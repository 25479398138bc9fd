INSERT INTO papers
SELECT md5(g::text)::uuid, g % 2, (ARRAY['sheet', 'chart', 'memo'])[1 + g % 3]::sort,
  timestamptz '2026-01-01' + g * interval '1 min', NULL, repeat('b', 200)
FROM generate_series(1, 40000) g;
INSERT INTO chores (paper_id, queue) SELECT md5(g::text)::uuid, 'tidy' FROM generate_series(1, 2000) g;
