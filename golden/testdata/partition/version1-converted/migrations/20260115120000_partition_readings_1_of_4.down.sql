-- Undoes 20260115120000_partition_readings_1_of_4.

BEGIN;
SET LOCAL lock_timeout = '2s';
DROP FUNCTION public.readings_prepare_partition, public.readings_handover;
COMMIT;
