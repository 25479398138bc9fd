-- Rebuilt from https://github.com/project-koku/koku/pull/3536
-- A delete filtered by a column with no index. The fix goes through a column that has one.
-- rewrite
DELETE FROM costs WHERE period_id IN (SELECT id FROM periods WHERE source = $1);
