INSERT INTO deals SELECT md5(g::text), g, 's' FROM generate_series(1, 40000) g;
INSERT INTO slips
SELECT 's' || g, md5((1 + g / 2 % 40000)::text), CASE WHEN g % 9 = 0 THEN 'busy' ELSE 'a' || g % 4000 END,
  'a' || g % 3000, repeat('m', 60)
FROM generate_series(1, 80000) g;
