-- Index public.hits (site) INCLUDE (day)
-- Written by schemagen for finding covering-index-3961311a.
--
-- Serves:   workload.sql:3
-- Why:      The query filters by site, and now reads the whole table. With day included, the index
--           answers without the table.
-- Cost:     Up to about 31 MB per million rows, and one more entry per insert.
--
-- This is part 2 of 4. Apply the parts in order.

-- +goose NO TRANSACTION
-- +goose Up
SET lock_timeout = '10min';
CREATE INDEX CONCURRENTLY hits_2026_site_idx ON public.hits_2026 (site) INCLUDE (day);
RESET lock_timeout;

-- +goose Down
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS public.hits_2026_site_idx;
RESET lock_timeout;
