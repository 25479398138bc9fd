CREATE TABLE trucks (id int PRIMARY KEY, plate text NOT NULL);

CREATE TABLE truck_readings (
  truck_id int NOT NULL REFERENCES trucks,
  ts timestamptz NOT NULL,
  milage int NOT NULL,
  PRIMARY KEY (truck_id, ts)
);

CREATE TABLE last_reading (truck_id int PRIMARY KEY, ts timestamptz NOT NULL);

CREATE FUNCTION note_reading() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO last_reading VALUES (NEW.truck_id, NEW.ts) ON CONFLICT (truck_id) DO UPDATE SET ts = excluded.ts;
  RETURN NULL;
END $$;

CREATE TRIGGER note_reading AFTER INSERT ON truck_readings FOR EACH ROW EXECUTE FUNCTION note_reading();
