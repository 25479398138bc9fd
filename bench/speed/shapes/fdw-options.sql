CREATE EXTENSION postgres_fdw;
{{ range $i := until . }}
{{ if eq (mod $i 10) 0 }}CREATE SERVER depot{{ div $i 10 }} FOREIGN DATA WRAPPER postgres_fdw;{{ end }}
CREATE FOREIGN TABLE stock{{ $i }} (sku int NOT NULL, qty int, seen timestamptz) SERVER depot{{ div $i 10 }};
SELECT sku, qty FROM stock{{ $i }} WHERE seen > now();
INSERT INTO stock{{ $i }} SELECT n, 0 FROM generate_series(1, $1) n;
{{ end }}
