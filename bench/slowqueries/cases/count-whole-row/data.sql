INSERT INTO imports (changed, body)
SELECT timestamptz '2026-01-01' + g * interval '1 min', repeat('b', 300) FROM generate_series(1, 50000) g;
