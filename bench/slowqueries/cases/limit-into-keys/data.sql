INSERT INTO versions (path, body)
SELECT '/pods/' || md5((g % 20000)::text), repeat('b', 200)::bytea FROM generate_series(1, 50000) g;
