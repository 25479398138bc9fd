-- Index public.hits (site) INCLUDE (day)
-- Written by schemagen for finding covering-index-3961311a.
--
-- Serves:   workload.sql:3
-- Why:      The query filters by site, and now reads the whole table. With day included, the index
--           answers without the table.
-- Cost:     Up to about 31 MB per million rows, and one more entry per insert.
--
-- This is part 3 of 4. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '500ms';
ALTER INDEX public.hits_site_idx ATTACH PARTITION public.hits_2026_site_idx;

-- +goose Down
SET LOCAL lock_timeout = '500ms';
DROP INDEX IF EXISTS public.hits_site_idx;
