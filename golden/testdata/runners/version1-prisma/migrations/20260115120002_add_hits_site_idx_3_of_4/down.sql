-- Undoes 20260115120002_add_hits_site_idx_3_of_4.

BEGIN;
SET LOCAL lock_timeout = '500ms';
DROP INDEX IF EXISTS public.hits_site_idx;
COMMIT;
