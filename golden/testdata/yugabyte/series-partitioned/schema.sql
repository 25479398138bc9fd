CREATE TABLE readings (
  device_id integer NOT NULL,
  ts timestamptz NOT NULL DEFAULT now(),
  value double precision,
  PRIMARY KEY (device_id, ts)
) PARTITION BY RANGE (ts);
CREATE TABLE readings_2025 PARTITION OF readings FOR VALUES FROM ('2025-01-01 00:00+00') TO ('2026-01-01 00:00+00');
CREATE TABLE readings_rest PARTITION OF readings DEFAULT;
