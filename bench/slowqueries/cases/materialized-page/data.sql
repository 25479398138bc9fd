INSERT INTO facts SELECT 1, g % 3, g / 3, random(), repeat('b', 100) FROM generate_series(1, 60000) g;
