CREATE TABLE accounts (id uuid, manager uuid, name varchar(80) NOT NULL, PRIMARY KEY (id ASC), FOREIGN KEY (manager) REFERENCES accounts);
CREATE TABLE cards (number bigint, account uuid NOT NULL REFERENCES accounts ON DELETE CASCADE, PRIMARY KEY (number HASH));
COMMENT ON CONSTRAINT cards_account_fkey ON cards IS 'the holder';
