-- Rebuilt from https://github.com/OSMNames/OSMNames/pull/217
-- A join tested each id against every array of members.
CREATE INDEX ON roads USING gin (members);
-- rewrite
SELECT p.id, r.id FROM pieces p JOIN roads r ON ARRAY[p.id] <@ r.members WHERE p.district = $1;
