-- Rebuilt from https://github.com/lakekeeper/lakekeeper/pull/1958
-- A partial index lacked a new kind of row, and a filter on an outer join that removed nothing misled the planner.
CREATE INDEX ON papers (drawer, made, id) WHERE removed IS NULL;
-- rewrite
SELECT p.id, p.body, c.due FROM papers p LEFT JOIN chores c ON c.paper_id = p.id AND c.queue = 'expire'
WHERE p.drawer = $1 AND p.removed IS NULL ORDER BY p.made, p.id LIMIT $2;
