-- Keep the latest ts of each truck_id in readings_latest
-- Written by schemagen for finding last-reading-ee1be19b.
--
-- Serves:   workload.sql:2 (1000 calls)
-- Why:      These queries search the readings for each entity's latest row. Rewritten, they read
--           those rows alone.
-- Cost:     Each written row also updates its entity's stored row. After partitions change, call
--           public.readings_latest_rebuild(), or reads scan the table. Copied columns cannot be
--           dropped or retyped, and must not be renamed, while the view exists.
-- Hazard:   write-conflicts: concurrent writes for one entity can wait for each other or fail with
--           a retryable conflict
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT truck_id, ts, milage FROM public.readings_latest readings ORDER BY truck_id
--
-- This is part 4 of 4. Apply the parts in order.

-- +goose NO TRANSACTION
-- +goose Up
SET lock_timeout = '10min';
CALL public.readings_latest_rebuild();
RESET lock_timeout;

-- +goose Down
-- Nothing to do in this direction.
