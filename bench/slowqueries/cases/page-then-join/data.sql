INSERT INTO posts (ref, section, stamp, title)
SELECT md5(g::text), g % 4, g, repeat('t', 60) FROM generate_series(1, 50000) g;
INSERT INTO details SELECT md5(g::text), true, repeat('b', 200) FROM generate_series(1, 50000) g;
INSERT INTO marks SELECT md5(g::text), g % 3, g FROM generate_series(1, 50000) g;
