CREATE TABLE trucks (id int PRIMARY KEY, plate text NOT NULL);

CREATE TABLE truck_readings (
  truck_id int NOT NULL REFERENCES trucks,
  ts timestamptz NOT NULL,
  milage int NOT NULL,
  PRIMARY KEY (truck_id, ts)
);

ALTER TABLE truck_readings ENABLE ROW LEVEL SECURITY;
CREATE POLICY moving ON truck_readings USING (milage > 0);
