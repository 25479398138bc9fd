CREATE TABLE orders (
  id bigint PRIMARY KEY,
  customer_id bigint NOT NULL,
  placed_at timestamptz NOT NULL,
  total numeric(10, 2) NOT NULL,
  note text
);
CREATE INDEX orders_customer_id_idx ON orders (customer_id);
