{{ range $i := until . }}
CREATE TABLE users{{ $i }} (id bigint PRIMARY KEY, name text NOT NULL);
CREATE TABLE notes{{ $i }} (id bigint PRIMARY KEY, user_id bigint NOT NULL, editor_id bigint, at timestamptz NOT NULL);
SELECT id FROM users{{ $i }} WHERE name > $1 AND id NOT IN (SELECT user_id FROM notes{{ $i }});
SELECT * FROM notes{{ $i }} WHERE user_id = $1 OR editor_id = $1 ORDER BY at DESC LIMIT 20;
SELECT * FROM notes{{ $i }} WHERE user_id = ANY ($1) ORDER BY at DESC LIMIT 20;
SELECT u.id, count(n.id) FROM users{{ $i }} u LEFT JOIN notes{{ $i }} n ON n.user_id = u.id GROUP BY u.id ORDER BY u.name LIMIT 20;
{{ end }}
