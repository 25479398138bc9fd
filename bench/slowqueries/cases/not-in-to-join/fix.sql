-- Rebuilt from https://github.com/exercism/exercism/pull/2684
-- NOT IN read a large set whole, to test a few rows.
-- rewrite
SELECT d.id FROM drills d LEFT JOIN looks l ON l.drill_id = d.id AND l.viewer = $3
WHERE d.track = $1 AND d.slug = $2 AND l.id IS NULL;
