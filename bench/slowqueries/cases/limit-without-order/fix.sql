-- Rebuilt from https://github.com/internxt/drive-server-wip/pull/1053
-- The planner expected to fill the limit early in a sequential scan, but the old rows were gone. An order made it use
-- the index.
-- rewrite
SELECT * FROM blobs WHERE fate = 'erased' AND changed < $1 ORDER BY changed LIMIT 100;
