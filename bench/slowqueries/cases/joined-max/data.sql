INSERT INTO people (login, mail) SELECT 'p' || g, 'm' FROM generate_series(1, 2000) g;
INSERT INTO visits (person_id, began, host)
SELECT CASE WHEN g % 3 > 0 THEN 1 + g % 4 ELSE 1 + g % 2000 END, timestamptz '2026-01-01' + g * interval '1 min',
  repeat('h', 60)
FROM generate_series(1, 150000) g;
