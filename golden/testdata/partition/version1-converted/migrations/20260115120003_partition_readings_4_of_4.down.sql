-- Undoes 20260115120003_partition_readings_4_of_4.

BEGIN;
SET LOCAL lock_timeout = '10s';
DROP FUNCTION public.readings_make_partitions(integer), public.readings_drop_partitions;
COMMIT;
