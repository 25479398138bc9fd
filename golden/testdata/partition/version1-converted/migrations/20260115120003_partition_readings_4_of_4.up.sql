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
-- This is part 4 of 4. Apply the parts in order.

BEGIN;
SET LOCAL lock_timeout = '10s';
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
CREATE FUNCTION public.readings_make_partitions(ahead integer DEFAULT 3) RETURNS SETOF text
LANGUAGE plpgsql SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET lock_timeout = '10s'
AS $$
-- Makes the partitions for this month and so many ahead, and for the rows that wait in the default
-- partition. Returns their names. Call it daily: the table is locked while waiting rows are moved.
#variable_conflict use_variable
DECLARE
  referenced text := (SELECT string_agg(DISTINCT confrelid::regclass::text, ', ') FROM pg_constraint
                   WHERE conrelid = 'public.readings'::regclass AND contype = 'f' AND has_table_privilege(confrelid, 'UPDATE'));
  fields text := (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
                WHERE attrelid = 'public.readings'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
  published boolean := EXISTS (SELECT FROM pg_publication_tables WHERE (schemaname, tablename) = ('public', 'readings'));
  hidden boolean := row_security_active('public.readings_default');
  gaps tstzrange[];
  gap tstzrange;
  made text[];
  rescuing boolean;
BEGIN
  -- This lock blocks no reader or writer. It waits out autovacuum, and other calls.
  LOCK TABLE ONLY public.readings, public.readings_default IN SHARE UPDATE EXCLUSIVE MODE;
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    IF hidden THEN -- forced row-level security would hide waiting rows from the owner
      LOCK TABLE ONLY public.readings IN ACCESS EXCLUSIVE MODE;
      ALTER TABLE public.readings_default NO FORCE ROW LEVEL SECURITY;
    END IF;
    gaps := ARRAY(SELECT missing FROM (
        SELECT generate_series(date_trunc('month', now()), now() + ahead * interval '1 month', '1 month')
        UNION SELECT date_trunc('month', waiting.ts::timestamptz) FROM public.readings_default waiting
        WHERE waiting.ts BETWEEN '0002-01-01' AND '9998-01-01') period (start),
      unnest(tstzmultirange(tstzrange(start, start + interval '1 month')) - (
      SELECT coalesce(range_agg(tstzrange(span[1]::timestamptz, span[2]::timestamptz)), '{}')
      FROM pg_inherits JOIN pg_class ON oid = inhrelid AND inhparent = 'public.readings'::regclass
      JOIN regexp_match(pg_get_expr(relpartbound, 0), 'FROM [(](?:''(.*)''|MINVALUE)[)] TO [(](?:''(.*)''|MAXVALUE)[)]') span ON span IS NOT NULL)) missing
      ORDER BY greatest(start - now(), now() - start) LIMIT ahead + 100);
    made := '{}';
    FOREACH gap IN ARRAY gaps LOOP
      made := made || format('%I.%I', 'public', 'readings_p' || replace(to_char(lower(gap), 'YYYYMMDD_HH24MI'), '_0000', ''));
      EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING COMMENTS EXCLUDING IDENTITY EXCLUDING STATISTICS)%s',
        made[cardinality(made)], 'public.readings',
        (SELECT format(' TABLESPACE %I', spcname) FROM pg_class JOIN pg_tablespace space ON space.oid = reltablespace
         WHERE pg_class.oid = 'public.readings'::regclass));
    END LOOP;
    EXIT WHEN made = '{}' AND NOT hidden;

    -- Foreign keys lock their targets too. Writers take the two in either order, so try both.
    IF attempt % 2 = 0 AND referenced IS NOT NULL THEN
      EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', referenced);
    END IF;
    LOCK TABLE ONLY public.readings IN ACCESS EXCLUSIVE MODE;

    -- Rows move between detached tables, so that no trigger fires and no subscriber hears of it.
    rescuing := made <> '{}' AND EXISTS (SELECT FROM public.readings_default);
    IF rescuing THEN
      ALTER TABLE public.readings DETACH PARTITION public.readings_default;
      ALTER TABLE public.readings_default DISABLE TRIGGER USER;
      IF published THEN ALTER TABLE public.readings_default SET UNLOGGED; END IF;
    END IF;
    FOR i IN 1..cardinality(made) LOOP
      IF rescuing THEN
        IF published THEN EXECUTE format('ALTER TABLE %s SET UNLOGGED', made[i]); END IF;
        EXECUTE format('WITH moved AS (DELETE FROM %s WHERE %2$I >= %L AND %2$I < %4$L RETURNING *) INSERT INTO %s (%6$s) SELECT %6$s FROM moved',
          'public.readings_default', 'ts', lower(gaps[i]), upper(gaps[i]), made[i], fields);
        EXECUTE format('ALTER TABLE %s SET LOGGED', made[i]);
      END IF;
      EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%L)', 'public.readings', made[i], lower(gaps[i]), upper(gaps[i]));
      EXECUTE format('COMMENT ON TABLE %s IS %L', made[i], 'schemagen: made by readings_make_partitions');
      PERFORM public.readings_prepare_partition(made[i]::regclass, 'public.readings_default');
    END LOOP;
    IF rescuing THEN
      ALTER TABLE public.readings_default SET LOGGED, ENABLE TRIGGER USER;
      ALTER TABLE public.readings ATTACH PARTITION public.readings_default DEFAULT;
    END IF;
    IF hidden THEN ALTER TABLE public.readings_default FORCE ROW LEVEL SECURITY; END IF;
    EXECUTE (SELECT concat(string_agg(format('SELECT %s;', hook.oid::regprocedure), ''))
      FROM pg_class JOIN pg_proc hook ON (proowner, pronamespace) = (relowner, relnamespace)
      JOIN pg_description ON (objoid, classoid) = (hook.oid, hook.tableoid)
      WHERE pg_class.oid = 'public.readings'::regclass AND description = 'schemagen: run after partitions change');
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
  RETURN QUERY SELECT unnest(made) ORDER BY 1;
END
$$;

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

-- Autovacuum never analyzes a partitioned table itself.
ANALYZE public.readings;
-- schemagen:reads-as nothing
DO $$BEGIN PERFORM public.readings_make_partitions(); END$$;
COMMIT;
