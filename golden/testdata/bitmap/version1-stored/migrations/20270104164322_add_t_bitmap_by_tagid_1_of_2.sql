-- Add parallel bitmap functions for public.t_bitmap (tagid)
-- Written by schemagen for finding parallel-bitmap-7d9a472b.
--
-- Serves:   AllOf at workload.sql:3
--           AnyOfInSegment at workload.sql:7
--           BothInOneScan at workload.sql:11
-- Why:      The aggregates read every listed bitmap in full. The functions take rare tags first,
--           stop a segment once its result is settled, and spread segments over workers. bit_and
--           ignores a tag that has no row in a segment, so it overcounts there. The rewrites do
--           the same through skip_missing: leave that argument out for the true answer.
-- Cost:     The functions add nothing to writes. Large counts take up to
--           max_parallel_workers_per_gather more connections, once an operator has set up the
--           dblink server schemagen_workers. Until then they run serially.
-- Rewrite:  To gain, change the query at workload.sql:3 to:
--           SELECT sum(v) FROM (SELECT t_bitmap.bit_count AS v FROM public.t_bitmap_by_tagid_counts(all_of => $1::int[], skip_missing => true) t_bitmap(ofid, bit_count, count)) segments
-- Rewrite:  To gain, change the query at workload.sql:7 to:
--           SELECT bit_count(t_bitmap.bit_or) FROM public.t_bitmap_by_tagid_segment(any_of => $1::int[], seg => COALESCE($2::int, 9223372036854775807)) t_bitmap(bit_or)
--
-- This is part 1 of 2. Apply the parts in order.

-- +goose NO TRANSACTION
-- +goose Up
SET lock_timeout = '10min';
CREATE INDEX CONCURRENTLY t_bitmap_tagid_ofid_idx ON public.t_bitmap (tagid, ofid);
RESET lock_timeout;

-- +goose Down
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS public.t_bitmap_tagid_ofid_idx;
RESET lock_timeout;
