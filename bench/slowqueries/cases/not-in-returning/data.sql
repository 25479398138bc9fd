INSERT INTO waiting SELECT md5(g::text)::uuid FROM generate_series(1, 250000) g;
INSERT INTO permits SELECT md5((249900 + g)::text)::uuid, 'h' FROM generate_series(1, 130) g;
