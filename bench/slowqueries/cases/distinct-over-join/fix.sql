-- Rebuilt from https://github.com/bengler/grove/pull/65
-- DISTINCT over a join made every matching row be read and sorted before the limit.
-- rewrite
SELECT a.* FROM adverts a
WHERE a.id IN (SELECT advert_id FROM placings g JOIN places p ON p.id = g.place_id WHERE p.land = $1 AND p.region = $2)
  AND a.class = $3 AND a.live
ORDER BY a.made DESC LIMIT 21;
