INSERT INTO moves SELECT 'b' || g % 2, g, repeat('b', 150) FROM generate_series(1, 50000) g;
