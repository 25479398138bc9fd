CREATE EXTENSION postgres_fdw;
CREATE SERVER sales FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'erp', use_remote_estimate 'true', fetch_size '1000');
CREATE SERVER billing FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'erp', use_remote_estimate 'true', fetch_size '1000');
CREATE FOREIGN TABLE orders (id int NOT NULL, placed_at timestamptz NOT NULL) SERVER sales;
CREATE FOREIGN TABLE parcels (order_id int NOT NULL) SERVER sales;
CREATE FOREIGN TABLE invoices (order_id int NOT NULL, cents int NOT NULL) SERVER billing;
