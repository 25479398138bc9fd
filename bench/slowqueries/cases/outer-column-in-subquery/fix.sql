-- Rebuilt from https://github.com/Unleash/unleash/pull/1911
-- A subquery's filter named a column of the outer table by mistake, so it ran for every row.
-- rewrite
SELECT count(DISTINCT person_id) FROM grants WHERE space = $1 AND role_id IN (SELECT role_id FROM rights);
