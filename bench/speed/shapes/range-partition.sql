{{ range $i := until . }}
CREATE TABLE events{{ $i }} (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, account bigint NOT NULL,
  happened_at timestamptz NOT NULL DEFAULT now(), detail jsonb);
CREATE FUNCTION count_events{{ $i }}() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM events{{ $i }}';
INSERT INTO events{{ $i }} (account, detail) VALUES ($1, $2);
SELECT id FROM events{{ $i }} WHERE account = $1 AND happened_at >= $2 ORDER BY happened_at DESC LIMIT 50;
DELETE FROM events{{ $i }} WHERE happened_at < now() - interval '13 months';
{{ end }}
