-- name: CountWithAllTags
-- calls: 500
-- args: '{tag-1,tag-2,tag-3}'
SELECT count(*) FROM (
    SELECT user_id FROM user_tags JOIN tags ON tags.id = user_tags.tag_id
    WHERE tags.name = ANY ($1)
    GROUP BY user_id HAVING count(*) = cardinality($1)
) AS audience;

-- name: CountAudience
-- calls: 500
-- args: 1, 2, '{3,4,5}', '{6,7}'
SELECT count(*) FROM (
    SELECT user_id FROM user_tags WHERE tag_id = $1
    INTERSECT SELECT user_id FROM user_tags WHERE tag_id = $2
    INTERSECT SELECT user_id FROM user_tags WHERE tag_id = ANY ($3)
    EXCEPT SELECT user_id FROM user_tags WHERE tag_id = ANY ($4)
) AS audience;

-- name: NextRecipients
-- calls: 100
-- args: '{1,2}', '{3}', 5000, 1000
SELECT user_id FROM (
    SELECT user_id FROM user_tags WHERE tag_id = ANY ($1)
    EXCEPT SELECT user_id FROM user_tags WHERE tag_id = ANY ($2)
) AS audience
WHERE user_id > $3 ORDER BY user_id LIMIT $4;

-- name: TagUser
-- calls: 2000
-- args: 42, 9
INSERT INTO user_tags (user_id, tag_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;
