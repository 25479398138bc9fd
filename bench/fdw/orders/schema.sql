CREATE EXTENSION postgres_fdw;
-- The benchmark adds the address and the user mapping.
CREATE SERVER shop FOREIGN DATA WRAPPER postgres_fdw;

CREATE FOREIGN TABLE customers (id int NOT NULL, name text NOT NULL, country text NOT NULL) SERVER shop;
CREATE FOREIGN TABLE orders (id bigint NOT NULL, customer_id int NOT NULL, placed_at timestamptz NOT NULL, total_cents int NOT NULL) SERVER shop;
CREATE FOREIGN TABLE products (id int NOT NULL, title text NOT NULL, price_cents int NOT NULL) SERVER shop;
CREATE FOREIGN TABLE audit_log (account_id int NOT NULL, note text NOT NULL) SERVER shop;

CREATE TABLE accounts (id int PRIMARY KEY, customer_id int NOT NULL, manager_id int NOT NULL);
CREATE INDEX ON accounts (manager_id) INCLUDE (customer_id);
