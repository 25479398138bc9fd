-- Undoes 20260115120001_add_hits_site_idx_2_of_4.

DROP INDEX CONCURRENTLY IF EXISTS public.hits_2026_site_idx;
