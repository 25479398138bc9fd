CREATE TABLE accounts (id uuid, name varchar(80) NOT NULL, PRIMARY KEY (id ASC)) WITH (colocation = true);
