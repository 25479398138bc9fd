INSERT INTO pieces SELECT g, g / 20 FROM generate_series(1, 60000) g;
INSERT INTO roads SELECT g, ARRAY[3 * g, 3 * g + 1, 3 * g + 2], repeat('s', 400) FROM generate_series(1, 20000) g;
