CREATE TABLE log (
  id bigint GENERATED ALWAYS AS IDENTITY,
  ts timestamptz NOT NULL DEFAULT clock_timestamp(),
  message varchar(200),
  PRIMARY KEY (id ASC)
);
CREATE INDEX log_ts ON log (ts DESC);
