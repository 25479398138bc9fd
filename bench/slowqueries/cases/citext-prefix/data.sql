INSERT INTO words (name, about) SELECT 'W' || md5(g::text), repeat('a', 100) FROM generate_series(1, 50000) g;
