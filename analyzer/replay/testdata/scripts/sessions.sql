CREATE SCHEMA shop;
SET search_path TO missing, shop, public;
CREATE TABLE cart (id serial PRIMARY KEY);
BEGIN;
SET LOCAL search_path = public;
CREATE TABLE cart (id int);
CREATE TEMP TABLE scratch (id int) ON COMMIT DROP;
COMMIT;
CREATE TABLE scratch (cart int REFERENCES cart);

CREATE TEMPORARY TABLE cart (id int);
CREATE INDEX ON cart (id);
DROP TABLE cart;
CREATE INDEX ON cart (id);

BEGIN;
CREATE TABLE undone (id int);
ALTER TABLE cart ADD undone int;
ROLLBACK;

BEGIN;
ALTER TABLE cart ADD kept int;
SAVEPOINT before;
ALTER TABLE cart ADD lost int;
ROLLBACK TO before;
COMMIT;

SELECT pg_catalog.set_config('search_path', 'public', false);
SELECT id, 1.5 AS share INTO copied FROM cart;
CREATE SCHEMA stock
  CREATE VIEW low AS SELECT * FROM item WHERE quantity < 5
  CREATE TABLE item (quantity int);
