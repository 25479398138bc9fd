-- Rebuilt from https://github.com/vulnerability-lookup/vulnerability-lookup/issues/415
-- An EXISTS among the arms of an OR kept the indexes of the others from being used.
-- rewrite
SELECT * FROM spottings WHERE bird ILIKE $1
UNION SELECT s.* FROM spottings s JOIN spotters p ON p.id = s.spotter_id WHERE p.login = $2
ORDER BY made DESC LIMIT 20;
