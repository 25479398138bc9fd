{{/* Tables of 500 columns. */}}
{{ range $i := until . }}
CREATE TABLE wide{{ $i }} (id bigint PRIMARY KEY{{ range until 500 }}, c{{ . }} int CHECK (c{{ . }} > 0){{ end }});
SELECT * FROM wide{{ $i }} WHERE c1 = $1;
UPDATE wide{{ $i }} SET id = id{{ range until 500 }}, c{{ . }} = ${{ add1 . }}{{ end }} WHERE id = $501;
{{ range until 20 }}SELECT id FROM wide{{ $i }} WHERE c{{ mul . 20 }} = $1;
{{ end }}{{ end }}
