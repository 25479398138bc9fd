SELECT user_id FROM user_tags WHERE tag_id IN ($1, $2) GROUP BY user_id HAVING count(DISTINCT tag_id) = 2;
-- args: '{-1}'
SELECT segment, bit_or(v) FROM tag_bitmaps WHERE tag_id = ANY ($1) GROUP BY segment;
