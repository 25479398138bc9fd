-- Rebuilt from https://github.com/instantdb/instant/pull/905
-- A MATERIALIZED CTE read all the rows for one page.
-- rewrite
WITH matched AS NOT MATERIALIZED (SELECT thing, amount, body FROM facts WHERE app = $1 AND field = $2)
SELECT * FROM matched ORDER BY amount LIMIT $3;
