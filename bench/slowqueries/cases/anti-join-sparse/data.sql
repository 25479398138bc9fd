INSERT INTO dials
SELECT md5(g::text), CASE WHEN g % 2000 = 0 THEN 'RINGING' ELSE 'ENDED' END, '2026-01-01'
FROM generate_series(1, 40000) g;
INSERT INTO verdicts SELECT md5('v' || g), CASE WHEN g % 7 = 0 THEN md5(g::text) END, repeat('t', 400)
FROM generate_series(1, 40000) g;
