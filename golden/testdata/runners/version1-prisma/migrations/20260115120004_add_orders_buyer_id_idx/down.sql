-- Undoes 20260115120004_add_orders_buyer_id_idx.

DROP INDEX CONCURRENTLY IF EXISTS public.orders_buyer_id_idx;
