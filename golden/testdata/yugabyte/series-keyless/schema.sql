CREATE TABLE readings (
  device_id integer NOT NULL,
  ts timestamptz NOT NULL DEFAULT now(),
  value double precision
);
