-- name: SawBoth
SELECT user_id FROM visits WHERE page_id = $1 INTERSECT SELECT user_id FROM visits WHERE page_id = $2;

-- name: Recent
SELECT count(*) FROM visits WHERE at > $1;

-- name: Purge
DELETE FROM visits WHERE at < now() - interval '60 days';
