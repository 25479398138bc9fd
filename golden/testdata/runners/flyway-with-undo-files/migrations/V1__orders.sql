CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL, coupon_id bigint);
