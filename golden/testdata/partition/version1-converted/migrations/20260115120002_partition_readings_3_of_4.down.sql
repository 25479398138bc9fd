-- Undoes 20260115120002_partition_readings_3_of_4.

BEGIN;
SET LOCAL lock_timeout = '10s';
-- Copies every row into one plain table. Until it ends, this table and the tables that its
-- foreign keys point at are locked against reads and writes.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
DO $$
DECLARE
  source regclass := 'public.readings';
  referenced text := (SELECT string_agg(DISTINCT confrelid::regclass::text, ', ') FROM pg_constraint
                   WHERE conrelid = 'public.readings'::regclass AND contype = 'f' AND has_table_privilege(confrelid, 'UPDATE'));
  fields text := (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
                WHERE attrelid = 'public.readings'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
  handover record;
  model regclass := 'public.readings_default';
  target regclass;
BEGIN
  LOCK TABLE public.readings IN SHARE UPDATE EXCLUSIVE MODE;
  SET LOCAL DateStyle = 'ISO';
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
    ALTER TABLE public.readings RENAME TO readings_retired;
    CREATE TABLE public.readings (LIKE public.readings_retired INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION INCLUDING COMMENTS);
    target := 'public.readings'::text;
    -- A publication of all tables would send the copy as new rows, unless it is unlogged.
    IF EXISTS (SELECT FROM pg_publication_tables WHERE (schemaname, tablename) = ('public', 'readings')) THEN
      ALTER TABLE public.readings SET UNLOGGED;
    END IF;
    ALTER TABLE public.readings_retired DISABLE ROW LEVEL SECURITY;
    EXECUTE format('INSERT INTO %s (%2$s) SELECT %2$s FROM %s', target, fields, source);
    ALTER TABLE public.readings SET LOGGED;
    EXECUTE (SELECT concat(string_agg(format('ALTER TABLE %s SET (%s%I = %L);', target, CASE relkind WHEN 't' THEN 'toast.' END, option_name, option_value), ''))
      FROM pg_class, pg_options_to_table(reloptions) WHERE oid IN (model, (SELECT reltoastrelid FROM pg_class WHERE oid = model)));
    EXECUTE handover.put_back;
    DROP TABLE public.readings_retired;
    EXECUTE (SELECT concat(string_agg(format('SELECT %s;', hook.oid::regprocedure), ''))
      FROM pg_class JOIN pg_proc hook ON (proowner, pronamespace) = (relowner, relnamespace)
      JOIN pg_description ON (objoid, classoid) = (hook.oid, hook.tableoid)
      WHERE pg_class.oid = 'public.readings'::regclass AND description = 'schemagen: run after partitions change');
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
  ANALYZE public.readings;
END
$$;
COMMIT;
