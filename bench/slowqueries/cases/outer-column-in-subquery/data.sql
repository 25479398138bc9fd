INSERT INTO grants SELECT g % 5, g, 's' || g % 10 FROM generate_series(1, 20000) g;
INSERT INTO rights SELECT g % 5, md5(g::text) FROM generate_series(1, 400) g;
