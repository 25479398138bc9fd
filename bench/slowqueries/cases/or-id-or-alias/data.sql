INSERT INTO shelves (name) SELECT 's' || g FROM generate_series(1, 5000) g;
INSERT INTO sheets SELECT md5(g::text), 1 + g % 5000, repeat('t', 100) FROM generate_series(1, 50000) g;
INSERT INTO nicknames SELECT 'n' || g, g % 100, md5(g::text) FROM generate_series(1, 40000) g;
