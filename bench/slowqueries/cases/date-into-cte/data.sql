INSERT INTO sights SELECT g, 'menu', g % 2, timestamp '2026-03-01' + g * interval '1 min'
FROM generate_series(1, 3000) g;
INSERT INTO orders SELECT g % 5000, timestamp '2026-01-01' + g * interval '1 min', 5, repeat('n', 100)
FROM generate_series(1, 100000) g;
