INSERT INTO labelings
SELECT g % 2, 'l' || g % 40, md5('s') || '.' || md5((g / 20)::text) || '.' || md5(g::text), (g % 50 > 0)::int
FROM generate_series(1, 50000) g;
