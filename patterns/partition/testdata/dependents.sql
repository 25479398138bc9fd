-- A table with one of everything that a conversion must carry over.
CREATE SCHEMA fleet;
GRANT USAGE ON SCHEMA fleet TO part_app, part_auditor, part_outsider;
CREATE TABLE fleet.trucks (id int PRIMARY KEY, depot text NOT NULL DEFAULT 'north');
CREATE TABLE fleet.audit (note text);
CREATE TABLE fleet.readings (
  id bigint GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 2),
  serial_no serial,
  truck_id int NOT NULL REFERENCES fleet.trucks ON DELETE CASCADE,
  ts timestamptz(3) NOT NULL DEFAULT now(),
  token uuid NOT NULL DEFAULT gen_random_uuid(),
  gone int,
  milage int CHECK (milage >= 0),
  km numeric GENERATED ALWAYS AS (milage * 1.609) STORED,
  tenant name NOT NULL DEFAULT current_user,
  note text COLLATE "C",
  bound int, source int, strays int, older_than int, gap int,
  CONSTRAINT readings_pkey PRIMARY KEY (id) WITH (fillfactor = 80),
  CONSTRAINT readings_serial_key UNIQUE (serial_no, truck_id) DEFERRABLE INITIALLY DEFERRED,
  CONSTRAINT readings_moment_key UNIQUE (truck_id, ts, serial_no) INCLUDE (milage) WITH (fillfactor = 70) DEFERRABLE
) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.01, toast.autovacuum_enabled = false);
ALTER TABLE fleet.readings DROP COLUMN gone;
ALTER TABLE fleet.readings ADD CONSTRAINT short_note CHECK (length(note) < 100) NOT VALID;
ALTER TABLE fleet.readings ALTER milage SET STATISTICS 500, ALTER truck_id SET (n_distinct = 2000), ALTER note SET STORAGE EXTERNAL;
CREATE UNIQUE INDEX readings_token ON fleet.readings (token);
CREATE UNIQUE INDEX readings_note ON fleet.readings (lower(note) DESC) INCLUDE (ts) WHERE note LIKE 'only%';
CREATE INDEX readings_ts ON fleet.readings USING brin (ts) WITH (pages_per_range = 16);
CREATE INDEX readings_truck ON fleet.readings (truck_id, ts DESC);
CREATE INDEX readings_ts_initial ON fleet.readings ((milage / 10));
ALTER INDEX fleet.readings_ts_initial ALTER 1 SET STATISTICS 300;
ALTER TABLE fleet.readings REPLICA IDENTITY USING INDEX readings_token, CLUSTER ON readings_truck;
CREATE STATISTICS fleet.readings_stats (ndistinct) ON truck_id, tenant FROM fleet.readings;

CREATE FUNCTION fleet.log() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN INSERT INTO fleet.audit VALUES (TG_NAME); RETURN NEW; END $$;
CREATE TRIGGER each_row AFTER INSERT ON fleet.readings FOR EACH ROW EXECUTE FUNCTION fleet.log();
CREATE TRIGGER each_statement AFTER INSERT ON fleet.readings REFERENCING NEW TABLE AS added EXECUTE FUNCTION fleet.log();
CREATE TRIGGER dormant BEFORE INSERT OR UPDATE OF milage ON fleet.readings FOR EACH ROW WHEN (NEW.milage > 0) EXECUTE FUNCTION fleet.log();
ALTER TABLE fleet.readings DISABLE TRIGGER dormant;

ALTER TABLE fleet.readings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON fleet.readings TO part_app, part_auditor USING (tenant = current_user) WITH CHECK (milage < 1000000);
CREATE POLICY known_trucks ON fleet.readings AS RESTRICTIVE FOR SELECT USING (truck_id > 0);
CREATE VIEW fleet.recent WITH (security_barrier) AS SELECT id, truck_id, ts, milage FROM fleet.readings WHERE milage > 0 WITH LOCAL CHECK OPTION;
CREATE VIEW fleet.by_depot AS SELECT depot, count(*) FROM fleet.recent JOIN fleet.trucks ON trucks.id = truck_id GROUP BY depot;
CREATE PUBLICATION feed FOR TABLE fleet.readings;

GRANT SELECT, INSERT, DELETE ON fleet.readings TO part_app WITH GRANT OPTION;
GRANT SELECT (id, ts), UPDATE (note) ON fleet.readings TO part_auditor;
GRANT USAGE ON fleet.readings_id_seq, fleet.readings_serial_no_seq TO part_app;
REVOKE TRUNCATE ON fleet.readings FROM CURRENT_USER;
ALTER DEFAULT PRIVILEGES IN SCHEMA fleet GRANT ALL ON TABLES TO part_outsider;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO part_outsider;

COMMENT ON TABLE fleet.readings IS 'What the trucks report; it''s 100% raw';
COMMENT ON COLUMN fleet.readings.ts IS 'When';
COMMENT ON CONSTRAINT readings_pkey ON fleet.readings IS 'key';
COMMENT ON CONSTRAINT short_note ON fleet.readings IS 'check';
COMMENT ON INDEX fleet.readings_pkey IS 'key index';
COMMENT ON INDEX fleet.readings_truck IS 'index';
COMMENT ON TRIGGER each_row ON fleet.readings IS 'trigger';
COMMENT ON POLICY own_rows ON fleet.readings IS 'policy';
COMMENT ON STATISTICS fleet.readings_stats IS 'statistics';
COMMENT ON SEQUENCE fleet.readings_id_seq IS 'identity';
