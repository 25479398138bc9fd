{{ range $i := until . }}
CREATE TABLE orders{{ $i }} (id bigint PRIMARY KEY, customer bigint NOT NULL, placed_at timestamptz, total int);
SELECT id, total FROM orders{{ $i }} WHERE customer = $1 ORDER BY placed_at DESC LIMIT 20;
SELECT id FROM orders{{ $i }} WHERE placed_at::date = $1;
{{ end }}
