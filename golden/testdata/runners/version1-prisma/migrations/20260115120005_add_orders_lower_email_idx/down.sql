-- Undoes 20260115120005_add_orders_lower_email_idx.

DROP INDEX CONCURRENTLY IF EXISTS public.orders_lower_email_idx;
