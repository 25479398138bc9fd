INSERT INTO periods (source) SELECT md5(g::text)::uuid FROM generate_series(1, 1000) g;
INSERT INTO costs (period_id, source, labels)
SELECT 1 + g / 60, md5((1 + g / 60)::text)::uuid, repeat('l', 150) FROM generate_series(0, 59999) g;
