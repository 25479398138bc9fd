CREATE TABLE readings (id bigint PRIMARY KEY, device_id int NOT NULL, ts timestamptz NOT NULL,
                       status text NOT NULL, email text NOT NULL, value float8);
CREATE INDEX by_device ON readings (device_id) WITH (fillfactor = 70);
COMMENT ON INDEX by_device IS 'it''s the old one';
CREATE UNIQUE INDEX by_email ON readings (email);
CREATE INDEX by_email_again ON readings (email DESC, id);
