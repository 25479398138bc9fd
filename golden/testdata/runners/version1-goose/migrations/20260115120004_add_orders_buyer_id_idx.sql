-- Index public.orders (buyer_id)
-- Written by schemagen for finding covering-index-16aca2af.
--
-- Serves:   workload.sql:1
-- Why:      The query filters by buyer_id, and now reads the whole table.
-- Cost:     Up to about 22 MB per million rows, and one more entry per insert.

-- +goose NO TRANSACTION
-- +goose Up
SET lock_timeout = '10min';
CREATE INDEX CONCURRENTLY orders_buyer_id_idx ON public.orders (buyer_id);
RESET lock_timeout;

-- +goose Down
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS public.orders_buyer_id_idx;
RESET lock_timeout;
