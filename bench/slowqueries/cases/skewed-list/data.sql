INSERT INTO backlog (field, line, changed)
SELECT CASE WHEN g % 2000 = 0 THEN 1000 + g / 2000 ELSE floor(random() * 300) END, g,
  timestamptz '2026-01-01' + g * interval '1 s'
FROM generate_series(1, 200000) g;
