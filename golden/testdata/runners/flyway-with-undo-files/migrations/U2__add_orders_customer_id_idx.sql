-- Undoes 2_add_orders_customer_id_idx.

SET lock_timeout = '10min';
DROP INDEX CONCURRENTLY IF EXISTS public.orders_customer_id_idx;
RESET lock_timeout;
