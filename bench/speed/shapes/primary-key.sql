{{ range $i := until . }}
CREATE TABLE series{{ $i }} (device uuid NOT NULL, ts timestamptz NOT NULL DEFAULT now(), value real,
  PRIMARY KEY (device HASH, ts ASC));
CREATE TABLE releases{{ $i }} (number integer, notes text, PRIMARY KEY (number HASH));
SELECT ts, value FROM series{{ $i }} WHERE device = $1 ORDER BY ts DESC LIMIT 100;
INSERT INTO series{{ $i }} (device, value) VALUES ($1, $2);
SELECT number, notes FROM releases{{ $i }} ORDER BY number DESC LIMIT 5;
{{ end }}
