CREATE TABLE readings (id bigint PRIMARY KEY, device_id int NOT NULL, ts timestamptz NOT NULL,
                       status text NOT NULL, email text NOT NULL, value float8);
