-- Undoes 20260115120001_partition_readings_2_of_4.

BEGIN;
SET LOCAL lock_timeout = '10s';
DO $$
BEGIN
  LOCK TABLE public.readings IN SHARE UPDATE EXCLUSIVE MODE; -- waits out vacuum, and blocks no reader or writer
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    ALTER TABLE public.readings DROP CONSTRAINT IF EXISTS readings_partition_bound;
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
COMMIT;
