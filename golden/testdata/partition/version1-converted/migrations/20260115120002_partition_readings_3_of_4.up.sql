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
-- This is part 3 of 4. Apply the parts in order.

BEGIN;
SET LOCAL lock_timeout = '10s';
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
-- schemagen:reads-as CREATE TABLE public.readings (LIKE public.readings) PARTITION BY RANGE (ts)
-- schemagen:reads-as CREATE TABLE public.readings_initial PARTITION OF public.readings FOR VALUES FROM (MINVALUE) TO ((date_trunc('month', now() AT TIME ZONE 'UTC' + '7 days') + '1 month') AT TIME ZONE 'UTC')
-- schemagen:reads-as CREATE TABLE public.readings_default PARTITION OF public.readings DEFAULT
DO $$
#variable_conflict use_variable
DECLARE
  source regclass := 'public.readings';
  referenced text := (SELECT string_agg(DISTINCT confrelid::regclass::text, ', ') FROM pg_constraint
                   WHERE conrelid = 'public.readings'::regclass AND contype = 'f' AND has_table_privilege(confrelid, 'UPDATE'));
  fields text := (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
                WHERE attrelid = 'public.readings'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
  handover record;
  bound timestamptz;
  strays public.readings[];
BEGIN
  -- Until the retry loop, no reader or writer waits.
  LOCK TABLE public.readings IN SHARE UPDATE EXCLUSIVE MODE;
  SET LOCAL DateStyle = 'ISO';
  SELECT substring(pg_get_expr(conbin, conrelid) FROM '''([^'']*)''::[^'']*$') INTO bound
    FROM pg_constraint WHERE conrelid = source AND conname = 'readings_partition_bound';
  IF NOT FOUND THEN
    RAISE EXCEPTION 'constraint % is missing: undo the earlier steps of the conversion, and apply them all again', 'readings_partition_bound';
  END IF;
  -- Other sessions see these rows where they were until the swap commits. A subscriber would lose them.
  IF NOT row_security_active(source) AND NOT EXISTS (SELECT FROM pg_publication_tables WHERE (schemaname, tablename) = ('public', 'readings')) THEN
    IF EXISTS (SELECT FROM public.readings stray WHERE stray.ts >= bound) THEN
      WITH moved (whole) AS (DELETE FROM public.readings stray WHERE stray.ts >= bound RETURNING (stray.*)::public.readings)
      SELECT array_agg(whole) INTO strays FROM moved;
    END IF;
  END IF;
  ALTER TABLE public.readings VALIDATE CONSTRAINT readings_partition_bound;

  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    EXECUTE (SELECT lock_views FROM public.readings_handover()); -- queries lock a view before its table, so do the same
    -- Foreign keys lock their targets too. Writers take the two in either order, so try both.
    IF attempt % 2 = 0 AND referenced IS NOT NULL THEN
      EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', referenced);
    END IF;
    LOCK TABLE ONLY public.readings IN ACCESS EXCLUSIVE MODE;
    EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', concat_ws(', ', source, referenced));
    SELECT * INTO handover FROM public.readings_handover(); -- anew, with what was committed during the wait
    EXECUTE handover.take_off;
    ALTER TABLE public.readings RENAME TO readings_initial;
    CREATE TABLE public.readings (LIKE public.readings_initial INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION INCLUDING COMMENTS)
      PARTITION BY RANGE (ts);
    EXECUTE handover.put_back;
    EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (MINVALUE) TO (%L)', 'public.readings', source, bound);
    ALTER TABLE public.readings_initial DROP CONSTRAINT readings_partition_bound;
    IF strays IS NULL THEN
      CREATE TABLE public.readings_default PARTITION OF public.readings DEFAULT;
    ELSE
      -- Filled before it is attached, so that no trigger takes these rows for new ones.
      CREATE TABLE public.readings_default (LIKE public.readings INCLUDING ALL EXCLUDING COMMENTS EXCLUDING IDENTITY EXCLUDING STATISTICS);
      EXECUTE format('INSERT INTO %s (%2$s) SELECT %2$s FROM unnest($1)', 'public.readings_default', fields) USING strays;
      ALTER TABLE public.readings ATTACH PARTITION public.readings_default DEFAULT;
    END IF;
    PERFORM public.readings_prepare_partition(source, source), public.readings_prepare_partition('public.readings_default', source);
    EXECUTE (SELECT concat(string_agg(format('SELECT %s;', hook.oid::regprocedure), ''))
      FROM pg_class JOIN pg_proc hook ON (proowner, pronamespace) = (relowner, relnamespace)
      JOIN pg_description ON (objoid, classoid) = (hook.oid, hook.tableoid)
      WHERE pg_class.oid = 'public.readings'::regclass AND description = 'schemagen: run after partitions change');
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
COMMIT;
