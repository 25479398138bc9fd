-- name: +goose;Down${x}'$$
SELECT id FROM "a;b $$ +goose Down" WHERE state = 'x; -- ${y};
z' ORDER BY "${x} */ 'q'" LIMIT 10;

-- name: atlas:txmode
SELECT at FROM "ev
-- migrate:down" WHERE id = $1;

SELECT id FROM quoted WHERE "#{a} `b` """" :c %s \d" = $1;

SELECT id FROM quoted WHERE state = '#{x} #@y ${z} """ :w %(v)s \n
SQL
  def down' ORDER BY id LIMIT 10;
