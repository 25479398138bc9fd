{{ range $i := until . }}
CREATE TABLE articles{{ $i }} (id bigint PRIMARY KEY, title text, body text, labels jsonb);
SELECT id FROM articles{{ $i }} WHERE title ILIKE '%' || $1 || '%';
SELECT id FROM articles{{ $i }} WHERE to_tsvector('english', body) @@ to_tsquery('english', $1);
SELECT id FROM articles{{ $i }} WHERE labels @> $1;
{{ end }}
