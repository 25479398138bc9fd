-- Index public.orders (customer_id)
-- Written by schemagen for finding covering-index-dfb23588.
--
-- Serves:   workload.sql:1
-- Why:      The query filters by customer_id, and now reads the whole table.
-- Cost:     Up to about 22 MB per million rows, and one more entry per insert.
--
-- Run Flyway with postgresql.transactional.lock=false, or a concurrent build waits for Flyway's own lock.

SET lock_timeout = '10min';
CREATE INDEX CONCURRENTLY orders_customer_id_idx ON public.orders (customer_id);
RESET lock_timeout;
