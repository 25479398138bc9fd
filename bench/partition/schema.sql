CREATE TABLE trucks (id int PRIMARY KEY);

CREATE TABLE truck_readings (
  truck_id int NOT NULL REFERENCES trucks,
  ts timestamptz NOT NULL,
  milage int NOT NULL,
  PRIMARY KEY (truck_id, ts)
);
