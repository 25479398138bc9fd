-- A reporting database that reads the shop's tables through postgres_fdw.
CREATE EXTENSION postgres_fdw;
CREATE SERVER shop FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'shop');

CREATE FOREIGN TABLE orders (
    id          bigint NOT NULL,
    customer_id int NOT NULL,
    total_cents int NOT NULL
) SERVER shop;

CREATE FOREIGN TABLE products (
    id    int NOT NULL,
    title text NOT NULL
) SERVER shop;

CREATE FOREIGN TABLE mailings (
    customer_id int NOT NULL,
    campaign    int NOT NULL
) SERVER shop;

CREATE TABLE key_accounts (
    id          int PRIMARY KEY,
    customer_id int NOT NULL
);
