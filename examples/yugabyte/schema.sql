-- Written for PostgreSQL. With the dialect set, each key with no order is read as HASH.
CREATE TABLE devices (
  id uuid PRIMARY KEY,
  serial_number varchar(40) NOT NULL UNIQUE,
  site varchar(40) NOT NULL
);

CREATE TABLE readings (
  device_id uuid NOT NULL REFERENCES devices,
  ts timestamptz NOT NULL DEFAULT now(),
  celsius real,
  PRIMARY KEY (device_id, ts)
);

CREATE TABLE releases (
  number integer PRIMARY KEY,
  published date NOT NULL,
  notes text
);
CREATE INDEX ON releases (published);

CREATE TABLE alerts (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id uuid NOT NULL REFERENCES devices,
  raised_at timestamptz NOT NULL DEFAULT now(),
  level smallint NOT NULL
);
