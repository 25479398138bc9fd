-- Rebuilt from https://github.com/steemit/hivemind/pull/190
-- For an author with many old rows, the planner walked the primary key backwards. The fix hides the order from that
-- index. The report added a sort key, which no longer does so since PostgreSQL 13.
-- rewrite
SELECT id FROM remarks WHERE writer = $1 AND depth > 0 AND erased = false ORDER BY id + 0 DESC LIMIT $2;
