{{/* Joins of 17 tables, as a chain and as a star. */}}
{{ range $i := until . }}{{ $t := print "j" $i "_" }}
{{ range until 17 }}CREATE TABLE {{ $t }}{{ . }} (id bigint PRIMARY KEY, parent bigint, root bigint, kind int);
{{ end }}
SELECT a0.id FROM {{ $t }}0 a0
{{ range untilStep 1 17 1 }}JOIN {{ $t }}{{ . }} a{{ . }} ON a{{ . }}.parent = a{{ sub . 1 }}.id
{{ end }}WHERE a0.kind = $1 AND a16.kind = $2;
SELECT a0.id FROM {{ $t }}0 a0
{{ range untilStep 1 17 1 }}JOIN {{ $t }}{{ . }} a{{ . }} ON a{{ . }}.root = a0.id AND a{{ . }}.kind = ${{ . }}
{{ end }};
{{ end }}
