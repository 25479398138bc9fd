{{/* All queries are on one table. */}}
CREATE TABLE busy (id bigint PRIMARY KEY{{ range until 30 }}, c{{ . }} int{{ end }});
{{ range $i := until . }}
SELECT id, c{{ mod $i 7 }} FROM busy WHERE c{{ mod $i 30 }} = $1 AND c{{ mod (div $i 30) 30 }} > $2
  ORDER BY c{{ mod (div $i 900) 30 }} LIMIT 10;
{{ end }}
