-- Undoes 20260115120000_add_hits_site_idx_1_of_4.

BEGIN;
SET LOCAL lock_timeout = '2s';
DROP INDEX IF EXISTS public.hits_site_idx;
COMMIT;
