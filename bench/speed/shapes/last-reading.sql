{{ range $i := until . }}
CREATE TABLE readings{{ $i }} (truck int NOT NULL, ts timestamptz NOT NULL, mileage int, PRIMARY KEY (truck, ts));
INSERT INTO readings{{ $i }} VALUES ($1, now(), $2);
-- calls: {{ mod $i 2 | mul 1000 | add1 }}
SELECT DISTINCT ON (truck) truck, ts, mileage FROM readings{{ $i }} ORDER BY truck, ts DESC;
SELECT truck, max(ts) FROM readings{{ $i }} GROUP BY truck HAVING max(ts) < $1;
{{ end }}
