-- Purge public.readings by dropping partitions, with readings_drop_partitions
-- Written by schemagen for finding range-partition-2cf41ca2.
--
-- Serves:   workload.sql:2
-- Why:      A DELETE visits every expired row and leaves it for vacuum, while dropping a partition
--           takes milliseconds.
-- Cost:     Nothing is deleted until you call public.readings_drop_partitions(cutoff), as the
--           table's owner. It reports no row count, and deletes row by row in the partition that
--           the cutoff falls in, unless you pass keep_partial => true.
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT FROM public.readings_drop_partitions(now() - '1 year'::interval)

BEGIN;
SET LOCAL lock_timeout = '2s';
CREATE FUNCTION public.readings_drop_partitions(older_than timestamptz, keep_partial boolean DEFAULT false) RETURNS SETOF void
LANGUAGE plpgsql SET DateStyle = 'ISO' SET lock_timeout = '10s' AS $$
-- Removes every row before older_than, and drops the partitions that hold no later one.
-- With keep_partial, the rows of a partition that has only partly expired wait until all of it has.
#variable_conflict use_variable
DECLARE
  parent regclass := 'public.readings';
  -- A drop must remove just what the caller's DELETE would have, with nothing left undone.
  may_drop boolean := NOT row_security_active(parent) AND NOT EXISTS (
    WITH RECURSIVE tree (id) AS (SELECT parent::oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id)
    SELECT FROM tree, LATERAL (SELECT relowner, relhasrules, relkind FROM pg_class WHERE oid = id LIMIT 1) part
    WHERE NOT pg_has_role(relowner, 'USAGE') OR relhasrules OR relkind = 'f' OR id IN (SELECT confrelid FROM pg_constraint WHERE contype = 'f')
      OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND tgtype & 8 <> 0 AND tgenabled IN ('O', 'A')
                 AND NOT tgisinternal AND concat(obj_description(tgfoid, 'pg_proc')) NOT LIKE 'schemagen:%'));
  expired text;
  reach timestamptz;
BEGIN
  IF may_drop THEN
    LOCK TABLE ONLY public.readings IN SHARE UPDATE EXCLUSIVE MODE;
  END IF;
  SELECT string_agg(oid::regclass::text, ', '), max(span[2]::timestamptz) INTO expired, reach
    FROM pg_inherits JOIN pg_class ON oid = inhrelid AND inhparent = 'public.readings'::regclass
      JOIN regexp_match(pg_get_expr(relpartbound, 0), 'FROM [(](?:''(.*)''|MINVALUE)[)] TO [(](?:''(.*)''|MAXVALUE)[)]') span ON span IS NOT NULL
    WHERE span[2]::timestamptz <= older_than;
  IF keep_partial THEN
    older_than := reach;
  END IF;
  IF NOT may_drop OR expired IS NULL THEN
    IF expired IS NOT NULL THEN
      RAISE WARNING 'deleting rows instead of dropping %', expired
        USING HINT = 'A drop takes the owner of the table and its partitions, and no row-level security, DELETE trigger, rule, foreign partition or incoming foreign key.';
    END IF;
    DELETE FROM public.readings stale WHERE stale.ts < older_than;
    RETURN;
  END IF;

  -- Rows go first, while nobody has to wait.
  IF reach < older_than THEN
    DELETE FROM public.readings stale WHERE stale.ts >= reach AND stale.ts < older_than;
  END IF;
  EXECUTE (SELECT concat(max(format('DELETE FROM %s WHERE %I < $1', partdefid::regclass, 'ts')))
    FROM pg_partitioned_table WHERE partrelid = parent AND partdefid <> 0) USING reach;
  -- This lock blocks no reader or writer. It waits out autovacuum.
  EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', expired);
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    EXECUTE format('DROP TABLE %s', expired);
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
COMMIT;
