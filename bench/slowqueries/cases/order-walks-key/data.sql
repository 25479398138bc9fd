INSERT INTO remarks (writer, depth, erased, body)
SELECT CASE WHEN g < 20000 AND g % 5 = 0 THEN 'robot' ELSE 'w' || g % 3000 END, g % 4, false, repeat('b', 100)
FROM generate_series(1, 120000) g;
