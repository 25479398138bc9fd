{{ range $i := until . }}
CREATE TABLE items{{ $i }} (id bigint PRIMARY KEY, a int, b int);
CREATE INDEX ON items{{ $i }} (a);
CREATE INDEX ON items{{ $i }} (a);
CREATE INDEX ON items{{ $i }} (a, b);
SELECT b FROM items{{ $i }} WHERE a = $1;
{{ end }}
