-- Partition public.readings by month of ts
-- Written by schemagen for finding range-partition-8ffc498d.
--
-- Serves:   workload.sql:2
-- Why:      A DELETE visits every expired row and leaves it for vacuum, while dropping a partition
--           takes milliseconds.
-- Cost:     No row is copied: the table becomes the partition public.readings_initial, which can
--           be dropped once all of it has expired. Writers wait for brief locks only. If a step
--           fails, retry or undo within a week: until the swap, rows past the bound are refused. A
--           query with no condition on ts visits every partition. Call
--           public.readings_make_partitions() daily as the table's owner. Until then, rows past
--           the last partition wait in public.readings_default, and the table is locked while they
--           are moved. Nothing is deleted until you call public.readings_drop_partitions(cutoff),
--           as the table's owner. It reports no row count, and deletes row by row in the partition
--           that the cutoff falls in, unless you pass keep_partial => true. Down copies every row,
--           and blocks reads and writes meanwhile.
-- Hazard:   replaces-table: a partitioned table takes the table's place, so tools that track it by
--           OID must be pointed at it again
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT FROM public.readings_drop_partitions(now() - '1 year'::interval)
--
-- This is part 2 of 4. Apply the parts in order.

BEGIN;
SET LOCAL lock_timeout = '10s';
-- From here until the swap, a row dated past the bound is refused. The bound is at least a week away.
-- schemagen:reads-as nothing
DO $$
#variable_conflict use_variable
DECLARE
  latest timestamptz;
  usual timestamptz;
  strays bigint;
  bound date;
BEGIN
  LOCK TABLE public.readings IN SHARE UPDATE EXCLUSIVE MODE; -- waits out vacuum, and blocks no reader or writer
  IF NOT row_security_active('public.readings') THEN
    SELECT max(at), max(at) FILTER (WHERE NOT far), count(*) FILTER (WHERE far) INTO latest, usual, strays
    FROM (SELECT dated.ts, dated.ts > now() + interval '3 months'
          FROM public.readings dated WHERE dated.ts > now()) future (at, far);
  END IF;
  -- A few rows from the far future must not hold the bound there: the swap moves them out.
  IF strays <= 1000 AND NOT EXISTS (SELECT FROM pg_publication_tables WHERE (schemaname, tablename) = ('public', 'readings')) THEN
    latest := usual;
  ELSIF NOT isfinite(latest) THEN
    RAISE EXCEPTION 'no bound lies past the rows of % that are dated infinity', 'public.readings';
  ELSIF strays > 0 THEN
    RAISE WARNING '% rows are dated up to %, so the first partition takes all rows until then', strays, latest;
  END IF;
  bound := date_trunc('month', greatest(latest + interval '1 day', now() + interval '7 days') AT TIME ZONE 'UTC') + interval '1 month';
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I CHECK (%I < %L) NOT VALID',
      'public.readings', 'readings_partition_bound', 'ts', to_char(bound::timestamp, 'YYYY-MM-DD 00:00+00'));
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
COMMIT;
