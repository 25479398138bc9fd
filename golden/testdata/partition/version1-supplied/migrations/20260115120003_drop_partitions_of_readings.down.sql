-- Undoes 20260115120003_drop_partitions_of_readings.

BEGIN;
SET LOCAL lock_timeout = '2s';
DROP FUNCTION public.readings_drop_partitions;
COMMIT;
