SELECT user_id FROM private_tags WHERE tag_id IN ($1, $2) GROUP BY user_id HAVING count(DISTINCT tag_id) = 2;
SELECT user_id FROM split_tags WHERE tag_id IN ($1, $2) GROUP BY user_id HAVING count(DISTINCT tag_id) = 2;
SELECT user_id FROM scratch_tags WHERE tag_id IN ($1, $2) GROUP BY user_id HAVING count(DISTINCT tag_id) = 2;
SELECT user_id FROM loose_tags WHERE tag_id IN ($1, $2) GROUP BY user_id HAVING count(DISTINCT tag_id) = 2;

-- name: IdsAreHidden
SELECT count(*) FROM anonymous WHERE tags @> $1;
