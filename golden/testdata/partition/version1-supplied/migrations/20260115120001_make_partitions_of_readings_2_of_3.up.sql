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
-- This is part 2 of 3. Apply the parts in order.

BEGIN;
SET LOCAL lock_timeout = '10s';
-- schemagen:reads-as CREATE TABLE public.readings_default PARTITION OF public.readings DEFAULT
DO $$
DECLARE
  referenced text := (SELECT string_agg(DISTINCT confrelid::regclass::text, ', ') FROM pg_constraint
                   WHERE conrelid = 'public.readings'::regclass AND contype = 'f' AND has_table_privilege(confrelid, 'UPDATE'));
BEGIN
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    -- Foreign keys lock their targets too. Writers take the two in either order, so try both.
    IF attempt % 2 = 0 AND referenced IS NOT NULL THEN
      EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', referenced);
    END IF;
    LOCK TABLE ONLY public.readings IN ACCESS EXCLUSIVE MODE;
    CREATE TABLE IF NOT EXISTS public.readings_default PARTITION OF public.readings DEFAULT;
    PERFORM public.readings_prepare_partition('public.readings_default', (SELECT oid FROM pg_inherits JOIN pg_class ON oid = inhrelid AND inhparent = 'public.readings'::regclass
      JOIN regexp_match(pg_get_expr(relpartbound, 0), 'FROM [(](?:''(.*)''|MINVALUE)[)] TO [(](?:''(.*)''|MAXVALUE)[)]') span ON span IS NOT NULL
      ORDER BY span[2]::timestamptz DESC LIMIT 1));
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
