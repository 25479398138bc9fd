-- Undoes 20260115120002_make_partitions_of_readings_3_of_3.

BEGIN;
SET LOCAL lock_timeout = '10s';
DO $$
DECLARE
  added regclass;
BEGIN
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    FOREACH added IN ARRAY ARRAY(SELECT inhrelid FROM pg_inherits
      WHERE inhparent = 'public.readings'::regclass AND obj_description(inhrelid, 'pg_class') = 'schemagen: made by readings_make_partitions') LOOP
      BEGIN
        EXECUTE format('LOCK TABLE ONLY %s, %s', (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = added), added);
        -- Unlike a query, a constraint sees the rows that row-level security hides.
        EXECUTE format('ALTER TABLE %s ADD CHECK (false); DROP TABLE %1$s', added);
      EXCEPTION WHEN check_violation THEN
        RAISE WARNING '% holds rows, so it stays', added;
      END;
    END LOOP;
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
COMMIT;
