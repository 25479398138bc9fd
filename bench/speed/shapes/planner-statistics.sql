{{ range $i := until . }}
CREATE TABLE settings{{ $i }} (owner bigint, name text, value text, changed timestamptz, PRIMARY KEY (name, value, owner));
SELECT owner FROM settings{{ $i }} WHERE name = $1 AND value = $2 ORDER BY owner LIMIT 20;
SELECT changed::date, count(*) FROM settings{{ $i }} GROUP BY 1;
{{ end }}
