INSERT INTO manuals (site, name) SELECT g % 3, 'm' || g FROM generate_series(1, 300) g;
INSERT INTO editions (manual_id, label) SELECT 1 + g % 300, md5(g::text) FROM generate_series(1, 90000) g;
