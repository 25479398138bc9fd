-- Rebuilt from https://github.com/CenterForOpenScience/SHARE/pull/772
-- Aggregates over joins were worked out for every row before the limit.
-- rewrite
SELECT p.id, p.title, array_agg(c.name ORDER BY c.id) FROM papers p LEFT JOIN credits c ON c.paper_id = p.id
WHERE p.id IN (SELECT id FROM papers WHERE kind = $1 ORDER BY changed LIMIT $2) GROUP BY p.id ORDER BY p.changed;
