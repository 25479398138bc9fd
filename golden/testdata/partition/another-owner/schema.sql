-- The owner of the table does not own its partitions, so its purge can only delete.
CREATE ROLE keeper;
CREATE TABLE readings (sensor int NOT NULL, ts date NOT NULL) PARTITION BY RANGE (ts);
CREATE TABLE readings_old PARTITION OF readings FOR VALUES FROM (MINVALUE) TO ('2026-06-01');
CREATE TABLE readings_rest PARTITION OF readings DEFAULT;
ALTER TABLE readings OWNER TO keeper;
