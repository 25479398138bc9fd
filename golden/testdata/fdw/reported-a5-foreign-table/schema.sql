CREATE EXTENSION postgres_fdw;
CREATE SERVER depot FOREIGN DATA WRAPPER postgres_fdw;
CREATE FOREIGN TABLE far_stock (sku int, qty int) SERVER depot;
CREATE TABLE pick (id int PRIMARY KEY, picker int NOT NULL);
