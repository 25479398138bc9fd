CREATE EXTENSION postgres_fdw;
CREATE SERVER depot FOREIGN DATA WRAPPER postgres_fdw;
CREATE FOREIGN TABLE stock (sku int NOT NULL, qty int NOT NULL) SERVER depot;
CREATE TABLE pick (id int, sku int NOT NULL, PRIMARY KEY (id HASH));
