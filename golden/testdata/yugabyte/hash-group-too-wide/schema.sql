CREATE TABLE lines (invoice bigint, line integer, amount numeric(12, 2), PRIMARY KEY ((invoice, line) HASH));
