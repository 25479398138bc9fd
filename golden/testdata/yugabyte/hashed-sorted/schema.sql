CREATE TABLE invoices (number bigint, customer integer NOT NULL, total numeric(12, 2), PRIMARY KEY (number HASH));
