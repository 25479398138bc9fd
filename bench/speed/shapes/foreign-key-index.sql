{{/* Every table refers to one, as to an application's users. */}}
CREATE TABLE owners (id bigint PRIMARY KEY, name text);
DELETE FROM owners WHERE id = $1;
{{ range $i := until . }}
CREATE TABLE owned{{ $i }} (id bigint PRIMARY KEY, owner bigint NOT NULL REFERENCES owners ON DELETE CASCADE);
INSERT INTO owned{{ $i }} VALUES ($1, $2);
SELECT name FROM owned{{ $i }} t JOIN owners o ON o.id = t.owner WHERE t.id = $1;
{{ end }}
