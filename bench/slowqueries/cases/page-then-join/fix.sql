-- Rebuilt from https://github.com/spotweb/spotweb/issues/114
-- Outer joins that only decorate the rows ran before the page was cut.
-- rewrite
SELECT p.id, p.title, d.signed, m.seen
FROM (SELECT * FROM posts WHERE section = $2 ORDER BY stamp DESC LIMIT $3 OFFSET $4) p
LEFT JOIN marks m ON m.ref = p.ref AND m.reader = $1 LEFT JOIN details d ON d.ref = p.ref ORDER BY p.stamp DESC;
