CREATE TABLE readings (truck_id int NOT NULL, ts timestamptz NOT NULL, milage int) PARTITION BY RANGE (ts);
CREATE TABLE readings_2026_01 PARTITION OF readings (PRIMARY KEY (truck_id HASH, ts DESC))
  FOR VALUES FROM ('2026-01-01 00:00+00') TO ('2026-02-01 00:00+00');
