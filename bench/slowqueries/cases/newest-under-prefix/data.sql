INSERT INTO versions (path, gone, body)
SELECT CASE WHEN g > 70000 AND g % 7 = 0 THEN '/events/' || g % 30 ELSE '/leases/' || g % 3000 END, 0,
  repeat('b', 200)::bytea
FROM generate_series(1, 80000) g;
