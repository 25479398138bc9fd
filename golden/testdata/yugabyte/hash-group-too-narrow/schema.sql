CREATE TYPE region AS ENUM ('east', 'west');
CREATE TABLE carts (region region, id uuid, total numeric(12, 2), PRIMARY KEY (region HASH, id ASC));
