CREATE SCHEMA shop;
SET search_path TO shop;
CREATE TABLE cart (id int, owner int);
