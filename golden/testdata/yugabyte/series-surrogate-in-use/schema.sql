CREATE TABLE readings (
  id bigserial,
  device_id integer NOT NULL,
  ts timestamptz NOT NULL DEFAULT now(),
  value double precision,
  PRIMARY KEY (id HASH)
);
