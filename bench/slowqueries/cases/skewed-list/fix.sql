-- Rebuilt from https://github.com/baserow/baserow/pull/4371
-- With more busy values than the statistics hold, rare ones looked common, and the planner walked the index of the
-- order.
ALTER TABLE backlog ALTER field SET STATISTICS 500;
