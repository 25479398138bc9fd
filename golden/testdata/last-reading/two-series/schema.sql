CREATE TABLE readings (truck int, sensor uuid NOT NULL, ts timestamp);
