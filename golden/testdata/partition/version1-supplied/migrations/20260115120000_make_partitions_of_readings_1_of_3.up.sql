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
-- This is part 1 of 3. Apply the parts in order.

BEGIN;
SET LOCAL lock_timeout = '2s';
CREATE FUNCTION public.readings_prepare_partition(target regclass, model regclass) RETURNS void
LANGUAGE plpgsql AS $$
-- Gives a partition what it does not inherit. Rows are to be reached through the parent alone,
-- so it gets no grants, and row-level security with no policy.
DECLARE
  parent record;
BEGIN
  SELECT * INTO parent FROM pg_class WHERE oid = 'public.readings'::regclass;
  EXECUTE format('ALTER TABLE %s OWNER TO %s', target, parent.relowner::regrole);
  EXECUTE (SELECT format('REVOKE ALL ON %s FROM PUBLIC%s', target, string_agg(DISTINCT ', ' || grantee::regrole, ''))
    FROM (SELECT relacl FROM pg_class WHERE oid = target UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = target) held,
      aclexplode(relacl)
    WHERE grantee NOT IN (0, parent.relowner));
  IF parent.relrowsecurity THEN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', target);
  END IF;
  IF parent.relforcerowsecurity THEN
    EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', target);
  END IF;
  IF 'f' IN (parent.relreplident, (SELECT relreplident FROM pg_class WHERE oid = model)) THEN
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', target);
  END IF;
  EXECUTE (SELECT concat(max(format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', target, relname)))
    FROM pg_index above JOIN pg_inherits ON inhparent = above.indexrelid
    JOIN pg_index own ON own.indexrelid = inhrelid JOIN pg_class ON oid = inhrelid
    WHERE above.indrelid = parent.oid AND above.indisreplident AND own.indrelid = target);
  EXECUTE (SELECT concat(string_agg(format('ALTER TABLE %s SET (%s%I = %L);', target, CASE relkind WHEN 't' THEN 'toast.' END, option_name, option_value), ''))
      FROM pg_class, pg_options_to_table(reloptions) WHERE oid IN (model, (SELECT reltoastrelid FROM pg_class WHERE oid = model)));
END
$$;

CREATE FUNCTION public.readings_make_partitions(ahead integer DEFAULT 8) RETURNS SETOF text
LANGUAGE plpgsql SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET lock_timeout = '10s'
AS $$
-- Makes the partitions for this week and so many ahead, and for the rows that wait in the default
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
        SELECT generate_series(date_trunc('week', now()), now() + ahead * interval '1 week', '1 week')
        UNION SELECT date_trunc('week', waiting.ts::timestamptz) FROM public.readings_default waiting
        WHERE waiting.ts BETWEEN '0002-01-01' AND '9998-01-01') period (start),
      unnest(tstzmultirange(tstzrange(start, start + interval '1 week')) - (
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
COMMIT;
