INSERT INTO blobs (fate, changed, name)
SELECT CASE WHEN age < 0.5 AND g % 2 = 0 THEN 'erased' ELSE 'kept' END::fate,
  timestamp '2026-01-01' - age * interval '400 days', repeat('n', 120)
FROM (SELECT g, random() AS age FROM generate_series(1, 100000) g) s;
