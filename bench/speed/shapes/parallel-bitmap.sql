{{ range $i := until . }}
CREATE TABLE user_tags{{ $i }} (user_id bigint NOT NULL, tag int NOT NULL, PRIMARY KEY (tag, user_id));
INSERT INTO user_tags{{ $i }} VALUES ($1, $2);
SELECT count(*) FROM (
  SELECT user_id FROM user_tags{{ $i }} WHERE tag = ANY ($1) GROUP BY user_id HAVING count(*) = cardinality($1)
) AS audience;
{{ end }}
