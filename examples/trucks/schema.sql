-- A fleet's odometer readings: many rows for each truck, kept for a year.

CREATE TABLE trucks (
  id int PRIMARY KEY,
  plate text NOT NULL
);

CREATE TABLE truck_readings (
  truck_id int NOT NULL REFERENCES trucks,
  ts timestamptz NOT NULL,
  milage int NOT NULL,
  fault_code int,
  PRIMARY KEY (truck_id, ts)
);
