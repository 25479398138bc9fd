-- Undoes 20260115120000_make_partitions_of_readings_1_of_3.

BEGIN;
SET LOCAL lock_timeout = '2s';
DROP FUNCTION public.readings_make_partitions(integer);
DROP FUNCTION public.readings_prepare_partition;
COMMIT;
