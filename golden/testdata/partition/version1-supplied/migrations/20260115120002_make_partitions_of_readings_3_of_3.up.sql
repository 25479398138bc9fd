-- Make partitions of public.readings ahead, by week: it has none from 2026-01-19 on
-- Written by schemagen for finding range-partition-f1528aef.
--
-- Serves:   workload.sql:1
--           workload.sql:2
-- Why:      A row that no partition takes is refused, or piles up in the default partition, which
--           is never pruned or dropped.
-- Cost:     Call public.readings_make_partitions() daily as the table's owner. Until then, rows
--           past the last partition wait in public.readings_default, and the table is locked while
--           they are moved.
--
-- This is part 3 of 3. Apply the parts in order.

BEGIN;
SET LOCAL lock_timeout = '10s';
-- schemagen:reads-as nothing
DO $$
BEGIN
  IF pg_relation_size('public.readings_default') = 0 THEN
    PERFORM public.readings_make_partitions();
  ELSE
    RAISE WARNING 'rows may wait in %, and the table is locked while they move: run SELECT %() at a quiet time', 'public.readings_default', 'public.readings_make_partitions';
  END IF;
END
$$;
COMMIT;
