INSERT INTO t_bitmap
SELECT tag, segment, ('x' || repeat(md5(tag || '.' || segment), 16))::varbit
FROM generate_series(1, 4) AS tag, generate_series(0, 3) AS segment WHERE (tag, segment) <> (2, 3);
