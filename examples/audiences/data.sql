INSERT INTO tags SELECT n, 'tag-' || n FROM generate_series(1, 10) AS n;

-- Tag n is on one user in 2n.
INSERT INTO user_tags
SELECT user_id, tag_id FROM generate_series(1, 10) AS tag_id, generate_series(1, 100000) AS user_id
WHERE abs(hashint8(user_id * 16 + tag_id)::bigint) % (2 * tag_id) = 0;
