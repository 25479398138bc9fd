-- Keep the latest ts of each truck_id in readings_latest
-- Written by schemagen for finding last-reading-ee1be19b.
--
-- Serves:   workload.sql:2 (1000 calls)
-- Why:      These queries search the readings for each entity's latest row. Rewritten, they read
--           those rows alone.
-- Cost:     Each write also appends a mark, and some commits fold the marks into the stored rows.
--           Single-row inserts cost about as much as under a row trigger, and large batches far
--           less. Copied columns cannot be dropped or retyped, and must not be renamed, while the
--           view exists.
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT truck_id, ts, milage FROM public.readings_latest readings ORDER BY truck_id
--
-- This is part 2 of 2. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '10min';
-- +goose StatementBegin
-- The backfill is a series of folds, so it blocks no write and loses none. The view is exact all along.
DO $$
BEGIN
  WHILE public.readings_latest_fold() LOOP
  END LOOP;
EXCEPTION WHEN serialization_failure THEN
  RAISE NOTICE 'writers have taken over the backfill';
END
$$;
ANALYZE public.readings_latest_rows;
-- +goose StatementEnd

-- +goose Down
-- Nothing to do in this direction.
