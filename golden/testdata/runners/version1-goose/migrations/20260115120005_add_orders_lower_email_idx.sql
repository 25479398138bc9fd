-- Index public.orders (lower(email))
-- Written by schemagen for finding covering-index-2174a521.
--
-- Serves:   workload.sql:2
-- Why:      The query filters by lower(email), and now reads the whole table.
-- Cost:     Up to about 49 MB per million rows, and one more entry per insert. An index row holds
--           at most 2,704 bytes: a longer value in lower(email) fails the build or the write.

-- +goose NO TRANSACTION
-- +goose Up
SET lock_timeout = '10min';
CREATE INDEX CONCURRENTLY orders_lower_email_idx ON public.orders ((lower(email)));
RESET lock_timeout;

-- +goose Down
SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS public.orders_lower_email_idx;
RESET lock_timeout;
