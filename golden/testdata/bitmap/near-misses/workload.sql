-- name: OneTag
SELECT count(*) FROM user_tags WHERE tag_id = $1;

-- name: TwoOfThree
SELECT user_id FROM user_tags WHERE tag_id IN (1, 2, 3) GROUP BY user_id HAVING count(*) = 2;

-- name: TaggedLately
SELECT user_id FROM user_tags WHERE tag_id = 1 AND added > $1 INTERSECT SELECT user_id FROM user_tags WHERE tag_id = 2;

-- name: WholeRows
SELECT id, title FROM posts WHERE tags @> $1;

-- name: FirstPage
SELECT id FROM posts WHERE tags && $1 ORDER BY id LIMIT 20;

-- name: BareNot
SELECT count(*) FROM posts WHERE NOT tags && $1;

-- name: Flags
SELECT resource_id, bit_or(flags) FROM permissions WHERE role_id = ANY ($1) GROUP BY resource_id;

-- name: OptedOut
-- schemagen:ignore parallel-bitmap
SELECT count(*) FROM posts WHERE tags @> $1;
