CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, country text NOT NULL);
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id int NOT NULL, placed_at timestamptz NOT NULL, total_cents int NOT NULL);
CREATE TABLE products (id int PRIMARY KEY, title text NOT NULL, price_cents int NOT NULL);
CREATE TABLE audit_log (account_id int NOT NULL, note text NOT NULL);

SELECT setseed(0.5);
INSERT INTO customers SELECT i, 'customer ' || i, 'c' || i % 40 FROM generate_series(1, 50000) i;
INSERT INTO orders SELECT i, 1 + random() * 49999, timestamptz '2026-01-01 00:00Z' + i * interval '1 min', random() * 50000
FROM generate_series(1, 500000) i;
INSERT INTO products SELECT i, 'product ' || i, random() * 50000 FROM generate_series(1, 50000) i;
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON orders (placed_at);
VACUUM ANALYZE;
