-- Rebuilt from https://github.com/gristlabs/grist-core/pull/1725
-- A row is found by its id or by an alias in a joined table. Either test alone is quick.
-- rewrite
WITH wanted AS (SELECT id FROM sheets WHERE id = $1 UNION SELECT sheet_id FROM nicknames WHERE nick = $1)
SELECT s.id, s.title, h.name, n.nick
FROM wanted w JOIN sheets s ON s.id = w.id JOIN shelves h ON h.id = s.shelf_id
LEFT JOIN nicknames n ON n.sheet_id = s.id
WHERE s.id = $1 OR n.nick = $1;
