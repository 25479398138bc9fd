INSERT INTO toots SELECT md5(g::text)::uuid, 'https://a.example/o/' || g, 'https://a.example/@x/' || g, repeat('b', 150)
FROM generate_series(1, 50000) g;
