{{/* Chains of 30 views. */}}
{{ range $i := until . }}
CREATE TABLE v{{ $i }}_0 (id bigint PRIMARY KEY, owner int, amount int, at timestamptz);
{{ range until 30 }}CREATE VIEW v{{ $i }}_{{ add1 . }} AS SELECT * FROM v{{ $i }}_{{ . }} WHERE amount <> {{ . }};
{{ end }}
SELECT id FROM v{{ $i }}_30 WHERE owner = $1 ORDER BY at DESC LIMIT 10;
SELECT owner, count(*) FROM v{{ $i }}_30 WHERE at > $1 GROUP BY owner;
{{ end }}
