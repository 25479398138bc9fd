-- Rebuilt from https://github.com/treasure-data/digdag/pull/1313
-- A window's maximum picked each parent's newest child out of all its children.
-- rewrite
SELECT m.id, m.name, e.label
FROM manuals m, LATERAL (SELECT label FROM editions WHERE manual_id = m.id ORDER BY id DESC LIMIT 1) e
WHERE m.site = $1 AND m.name IS NOT NULL AND m.id > $2 ORDER BY m.id LIMIT $3;
