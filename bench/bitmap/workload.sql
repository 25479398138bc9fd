-- name: AND
SELECT count(*) FROM (
    SELECT user_id FROM user_tags WHERE tag_id = ANY ($1) GROUP BY user_id HAVING count(*) = cardinality($1)
) AS users;

-- name: OR
SELECT count(*) FROM (SELECT DISTINCT user_id FROM user_tags WHERE tag_id = ANY ($1)) AS users;

-- name: both
SELECT count(*) FROM (
    SELECT user_id FROM user_tags WHERE tag_id = ANY ($1) GROUP BY user_id HAVING count(*) = cardinality($1)
    UNION
    SELECT user_id FROM user_tags WHERE tag_id = ANY ($2)
) AS users;

-- name: stored
SELECT sum(bit_count(v)) FROM (SELECT bit_and(v) AS v FROM tag_bitmaps WHERE tag_id = ANY ($1) GROUP BY segment) AS segments;
