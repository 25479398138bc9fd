-- not-in
SELECT id FROM users WHERE NOT EXISTS (
  SELECT 1 FROM posts
  WHERE posts.user_id = users.id
);

-- not-in
DELETE FROM users WHERE created_at < $1 AND status = 'gone'
  AND NOT EXISTS (
    SELECT 1 FROM posts
    WHERE editor_id IS NOT NULL AND posts.editor_id = users.id
  ) AND false RETURNING id;

-- not-in
UPDATE posts SET score = 0 WHERE NOT EXISTS (
  SELECT 1 FROM comments
  WHERE score > $1 AND comments.parent_id = posts.editor_id
) AND NOT EXISTS (
  SELECT 1 FROM comments
  WHERE score > $1 AND comments.parent_id IS NULL
) AND (posts.editor_id IS NOT NULL OR NOT EXISTS (
  SELECT 1 FROM comments
  WHERE score > $1
)) RETURNING id;

-- not-in
SELECT id FROM comments WHERE NOT EXISTS (
  SELECT 1 FROM (SELECT parent_id FROM comments WHERE score = 1) AS found_1 (value_1)
  WHERE found_1.value_1 = comments.id
) AND NOT EXISTS (
  SELECT 1 FROM (SELECT parent_id FROM comments WHERE score = 1) AS found_2 (value_2)
  WHERE found_2.value_2 IS NULL
);

-- not-in
SELECT "users"."id" FROM "users" WHERE "users"."name" = $1 OR NOT EXISTS (
  SELECT 1 FROM "posts"
  WHERE posts.user_id = "users"."id"
) AND NOT EXISTS (
  SELECT 1 FROM follows
  WHERE follows.followee_id = "users"."id"
);

-- not-in
DELETE FROM comments WHERE NOT EXISTS (
  SELECT 1 FROM (SELECT max(id) FROM comments GROUP BY post_id) AS found_1 (value_1)
  WHERE found_1.value_1 = comments.id
) RETURNING id;

-- not-in
WITH idle AS (SELECT id, NOT EXISTS (
  SELECT 1 FROM posts
  WHERE posts.user_id = users.id
) AS idle FROM users) SELECT * FROM idle;

-- not-in
SELECT id FROM comments WHERE NOT EXISTS (
  SELECT 1 FROM posts
  WHERE posts.id = comments.post_id AND posts.user_id = comments.user_id
);

-- not-in
SELECT u.id, f.followee_id FROM users u LEFT JOIN follows f ON f.follower_id = u.id
WHERE NOT EXISTS (
  SELECT 1 FROM posts
  WHERE posts.user_id = f.followee_id
  GROUP BY posts.user_id
  HAVING count(*) > 2
) AND (f.followee_id IS NOT NULL OR NOT EXISTS (
  SELECT 1 FROM posts
  GROUP BY posts.user_id
  HAVING count(*) > 2
));

-- in-subquery
SELECT * FROM posts WHERE user_id = $1 AND EXISTS (
  SELECT 1 FROM comments
  WHERE score > 1 AND comments.post_id = posts.id
);

-- in-subquery
SELECT t.* FROM posts t WHERE t.user_id = $1 AND EXISTS (
  SELECT 1 FROM posts p LEFT JOIN comments c ON c.post_id = p.id
  WHERE (c.id IS NULL OR c.score > 1) AND p.id = t.id
);

-- in-subquery
UPDATE posts SET score = 1 WHERE user_id = $1
  AND EXISTS (
    SELECT 1 FROM comments
    WHERE comments.post_id = posts.id
    GROUP BY comments.post_id
    HAVING count(*) > $2
  ) RETURNING id;

-- in-subquery
SELECT id FROM posts WHERE user_id = $1 AND (status = 'a' OR EXISTS (
  SELECT 1 FROM comments
  WHERE comments.post_id = posts.id
));

-- in-subquery
SELECT id, EXISTS (
  SELECT 1 FROM comments
  WHERE comments.post_id = posts.id
) AS "?column?" FROM posts WHERE user_id = $1;

-- in-subquery
SELECT id FROM comments WHERE user_id = $1 AND EXISTS (
  SELECT 1 FROM (SELECT parent_id FROM comments) AS found_1 (value_1)
  WHERE found_1.value_1 = comments.id
);

-- in-subquery
SELECT id, CASE WHEN EXISTS (
  SELECT 1 FROM comments
  WHERE comments.parent_id = posts.editor_id
) THEN 1 ELSE 2 END FROM posts WHERE user_id = $1;

-- in-subquery
SELECT id FROM users WHERE EXISTS (
  SELECT 1 FROM posts
  WHERE posts.editor_id = users.id
);

-- unmatched-join
SELECT p.* FROM posts p WHERE NOT EXISTS (
  SELECT 1 FROM comments c
  WHERE c.post_id = p.id AND c.score > $1
);

-- unmatched-join
DELETE FROM comments WHERE post_id IN (SELECT posts.id FROM posts JOIN users ON users.id = posts.user_id
  WHERE NOT EXISTS (
    SELECT 1 FROM follows
    WHERE follows.follower_id = posts.user_id
  )) RETURNING id;

-- unmatched-join
SELECT id FROM posts
WHERE user_id = $1 AND NOT EXISTS (
  SELECT 1 FROM (SELECT post_id FROM comments) c
  WHERE c.post_id = posts.id
);

-- joined-distinct
SELECT p.id FROM posts p WHERE p.user_id = $1 AND EXISTS (
  SELECT 1 FROM (SELECT post_id FROM comments) c
  WHERE c.post_id = p.id
);

-- filter-first
SELECT p.id FROM posts p JOIN LATERAL (SELECT DISTINCT post_id, score FROM comments WHERE post_id = p.id) c ON c.post_id = p.id WHERE p.user_id = $1;

-- distinct-join
SELECT "posts".* FROM "posts"
WHERE EXISTS (
  SELECT 1 FROM "comments"
  WHERE "comments"."post_id" = "posts"."id" AND "comments"."score" > 1
) ORDER BY "posts"."created_at" DESC, "posts"."id" LIMIT $1;

-- distinct-join count-rows
SELECT count(*) FROM users u WHERE EXISTS (
  SELECT 1 FROM posts p, comments c
  WHERE p.user_id = u.id AND c.post_id = p.id
);

-- distinct-join
SELECT u.id, u.name FROM users u WHERE EXISTS (
  SELECT 1 FROM posts p
  WHERE p.user_id = u.id AND p.status = 'a'
);

-- distinct-join
SELECT p.id, u.name FROM posts p JOIN users u ON u.id = p.user_id WHERE EXISTS (
    SELECT 1 FROM comments c, follows f
    WHERE c.post_id = p.id
      AND f.follower_id = c.user_id
      AND f.followee_id > 1
  );

-- distinct-join or-array
SELECT p.id, p.title FROM posts p
WHERE (p.user_id = $1 OR p.id = ANY (ARRAY(SELECT c.post_id FROM comments c WHERE c.user_id = $1)));

-- distinct-join
SELECT p.id, p.created_at FROM posts p JOIN users u ON u.id = p.user_id ORDER BY p.created_at, p.id LIMIT 3;

-- count-rows
SELECT status, count(*), count(*) FILTER (WHERE status > 'a') FROM posts GROUP BY status HAVING count(*) > 0;

-- count-rows
SELECT count(*) FROM "comments" WHERE "comments"."post_id" = $1;

-- count-exists
SELECT id FROM posts p WHERE EXISTS (SELECT 1 FROM comments WHERE post_id = p.id);

-- count-exists
DELETE FROM profiles WHERE NOT EXISTS (SELECT 1 FROM posts WHERE posts.user_id = profiles.user_id) RETURNING *;

-- count-exists
SELECT CASE WHEN EXISTS (
  SELECT 1 FROM posts
  WHERE user_id = $1 OR title = 'a'
) THEN true ELSE false END;

-- count-exists
SELECT EXISTS (SELECT 1 FROM posts WHERE user_id = $1) AS found;

-- or-union
SELECT id, title FROM (
  (SELECT id, title, posts.created_at AS sort_1
    FROM posts
    WHERE posts.user_id = $1
    ORDER BY posts.created_at DESC, posts.id LIMIT least($2::bigint + coalesce($3::bigint, 0)::numeric, 9e18))
  UNION ALL
  (SELECT id, title, posts.created_at AS sort_1
    FROM posts
    WHERE posts.editor_id = $1 AND (posts.user_id = $1) IS NOT TRUE
    ORDER BY posts.created_at DESC, posts.id LIMIT least($2::bigint + coalesce($3::bigint, 0)::numeric, 9e18))
) AS arms_1 ORDER BY sort_1 DESC, id LIMIT $2 OFFSET $3;

-- or-union
SELECT * FROM (
  (SELECT *
    FROM posts
    WHERE $1 = posts.user_id AND status = 'a'
    ORDER BY posts.id DESC LIMIT 3)
  UNION ALL
  (SELECT *
    FROM posts
    WHERE $1 = posts.editor_id AND ($1 = posts.user_id) IS NOT TRUE AND status = 'a'
    ORDER BY posts.id DESC LIMIT 3)
) AS arms_1 ORDER BY id DESC LIMIT 3;

-- or-union
SELECT * FROM (
  SELECT p.id, c.id
  FROM posts p LEFT JOIN comments c ON c.post_id = p.id
  WHERE p.editor_id = $1
  UNION ALL
  SELECT p.id, c.id
  FROM posts p LEFT JOIN comments c ON c.post_id = p.id
  WHERE c.parent_id = $2 AND (p.editor_id = $1) IS NOT TRUE
) AS arms_1;

-- or-union probe-each-key
SELECT * FROM (
  (SELECT p.score
    FROM (
      SELECT p.* FROM (
        SELECT DISTINCT u.id AS key_1 FROM users u
        WHERE u.name = $1
      ) AS keys_1
      CROSS JOIN LATERAL (
        SELECT user_id, score FROM posts p
        WHERE p.user_id = keys_1.key_1
        ORDER BY p.score LIMIT 4
      ) AS p
    ) AS p JOIN users u ON u.id = p.user_id AND (u.name = $1)
    ORDER BY p.score LIMIT 4)
  UNION ALL
  (SELECT p.score
    FROM posts p JOIN users u ON u.id = p.user_id AND (p.editor_id = $2 AND p.score > 1 AND (u.name = $1) IS NOT TRUE)
    ORDER BY p.score LIMIT 4)
) AS arms_1
ORDER BY score LIMIT 4;

-- or-union probe-each-key
WITH feed AS (SELECT * FROM (
  (SELECT id
    FROM posts
    WHERE posts.editor_id = $1
    ORDER BY posts.id DESC LIMIT 4)
  UNION ALL
  (SELECT id
    FROM (
      SELECT DISTINCT * FROM (SELECT followee_id FROM follows WHERE follower_id = $1) AS listed (key_1)
    ) AS keys_1
    CROSS JOIN LATERAL (
      SELECT id, user_id, editor_id FROM posts
      WHERE (posts.editor_id = $1) IS NOT TRUE AND posts.user_id = keys_1.key_1
      ORDER BY posts.id DESC LIMIT 4
    ) AS posts
    ORDER BY posts.id DESC LIMIT 4)
) AS arms_1 ORDER BY id DESC LIMIT 4) SELECT * FROM feed;

-- or-union
SELECT * FROM (
  SELECT DISTINCT p.title, c.score
  FROM posts p JOIN comments c ON c.post_id = p.id
  WHERE p.user_id = $1
  UNION
  SELECT DISTINCT p.title, c.score
  FROM posts p JOIN comments c ON c.post_id = p.id
  WHERE c.user_id = $1
) AS arms_1;

-- or-union
SELECT * FROM (
  SELECT p.id, c.id
  FROM posts p JOIN comments c ON c.post_id = p.id
  UNION ALL
  SELECT p.id, c.id
  FROM posts p JOIN comments c ON c.user_id = p.editor_id AND (c.post_id = p.id) IS NOT TRUE
) AS arms_1;

-- or-union
SELECT count(*) AS total FROM (
  SELECT 1
  FROM posts p LEFT JOIN comments c ON c.post_id = p.id
  WHERE p.editor_id = $1
  UNION ALL
  SELECT 1
  FROM posts p LEFT JOIN comments c ON c.post_id = p.id
  WHERE c.user_id = $2 AND (p.editor_id = $1) IS NOT TRUE
) AS arms_1;

-- or-array
UPDATE posts SET score = 0
WHERE editor_id = $1 OR posts.user_id = ANY (ARRAY(SELECT followee_id FROM follows WHERE follower_id = $1)) RETURNING id;

-- or-array
SELECT count(*) FROM posts p
WHERE p.editor_id = $1 OR p.id = ANY (ARRAY(SELECT c.post_id FROM comments c WHERE c.user_id = $1));

-- or-keys
SELECT count(*), sum(p.score) FROM posts p LEFT JOIN users u ON u.id = p.editor_id WHERE (u.name = $1 OR p.user_id = $2) AND p.id IN (
  SELECT p.id FROM posts p LEFT JOIN users u ON u.id = p.editor_id
  WHERE u.name = $1
  UNION
  SELECT p.id FROM posts p LEFT JOIN users u ON u.id = p.editor_id
  WHERE p.user_id = $2
);

-- or-keys
DELETE FROM comments c USING posts p WHERE p.id = c.post_id AND ((p.user_id = $1 OR c.user_id = $1) AND c.id IN (
  SELECT c.id FROM comments c, posts p
  WHERE p.id = c.post_id AND p.user_id = $1
  UNION
  SELECT c.id FROM comments c, posts p
  WHERE p.id = c.post_id AND c.user_id = $1
)) RETURNING c.id;

-- or-join
SELECT u.id, f.follower_id, f.followee_id FROM users u LEFT JOIN (
  SELECT *, follower_id AS key_1 FROM follows f
  UNION ALL
  SELECT *, followee_id AS key_1 FROM follows f WHERE followee_id IS DISTINCT FROM follower_id
) AS f ON f.key_1 = u.id;

-- or-join
SELECT u.id, count(p.id) FROM users u JOIN (
  SELECT id, user_id, editor_id, user_id AS key_1 FROM posts p
  UNION ALL
  SELECT id, user_id, editor_id, editor_id AS key_1 FROM posts p WHERE editor_id IS DISTINCT FROM user_id
) AS p ON p.key_1 = u.id GROUP BY u.id;

-- or-join
SELECT p.id, p.user_id, p.editor_id, p.score, p.rating, p.title, p.status, p.created_at, u.* FROM (
  SELECT *, user_id AS key_1 FROM posts p
  UNION ALL
  SELECT *, editor_id AS key_1 FROM posts p WHERE editor_id IS DISTINCT FROM user_id
) AS p, users u WHERE p.key_1 = u.id;

-- or-exists
SELECT id FROM users u WHERE NOT EXISTS (
  SELECT 1 FROM posts
  WHERE score > 1 AND posts.user_id = u.id
) AND NOT EXISTS (
  SELECT 1 FROM posts
  WHERE score > 1 AND posts.editor_id = u.id
);

-- page-first
SELECT p.id, p.created_at, count(c.id) AS comments FROM posts p LEFT JOIN comments c ON c.post_id = p.id
WHERE p.id IN (
  SELECT p.id FROM posts p
  WHERE p.status = $1
  ORDER BY p.created_at DESC, p.id LIMIT $2 OFFSET $3
) GROUP BY p.id, p.created_at ORDER BY p.created_at DESC, p.id;

-- page-first
SELECT p.id, u.name, sum(c.score) FROM posts p JOIN users u ON u.id = p.user_id JOIN comments c ON c.post_id = p.id
WHERE u.status = 'a'
  AND c.score > 0
  AND p.id IN (
  SELECT p.id FROM posts p
  WHERE EXISTS (
    SELECT 1 FROM users u, comments c
    WHERE u.id = p.user_id
      AND c.post_id = p.id
      AND u.status = 'a'
      AND c.score > 0
  )
  ORDER BY p.score, p.id LIMIT 3
) GROUP BY 1, 2, p.score ORDER BY p.score, 1;

-- page-first
SELECT p.*, u.name, (SELECT max(score) FROM comments WHERE post_id = p.id) FROM posts p
JOIN users u ON u.id = p.user_id WHERE p.id IN (
  SELECT p.id FROM posts p
  ORDER BY p.created_at, p.id LIMIT 3 OFFSET $1
) ORDER BY p.created_at, p.id;

-- page-first filter-first
SELECT p.id, c.total FROM posts p LEFT JOIN LATERAL (
  SELECT * FROM comment_counts c
  WHERE c.post_id = p.id OFFSET 0
) AS c ON c.post_id = p.id WHERE p.id IN (
  SELECT p.id FROM posts p
  ORDER BY p.id DESC LIMIT 3
) ORDER BY p.id DESC;

-- page-first
SELECT p.id, r.name FROM posts p LEFT JOIN profiles r ON r.user_id = p.editor_id WHERE p.id IN (
  SELECT p.id FROM posts p
  ORDER BY p.score * 2, p.id LIMIT 3
) ORDER BY p.score * 2, p.id;

-- page-first
SELECT u.name, s.n FROM (
  SELECT * FROM (SELECT user_id, count(*) AS n FROM posts GROUP BY 1) s
  WHERE s.n > $1
  ORDER BY s.n DESC, s.user_id LIMIT 2
) AS s JOIN users u ON u.id = s.user_id ORDER BY s.n DESC, s.user_id;

-- group-first
SELECT u.id, u.name, p.total_1 AS n, p.total_2 AS sum FROM (
  SELECT p.user_id, count(*) AS total_1, sum(p.score) AS total_2
  FROM posts p
  WHERE p.status = $1
  GROUP BY p.user_id
  HAVING max(p.score) > 1
  ORDER BY count(*) DESC, p.user_id LIMIT 2 OFFSET $2
) AS p JOIN users u ON u.id = p.user_id ORDER BY p.total_1 DESC, u.id;

-- group-first
SELECT editor_id, r.name, posts.total_1 AS avg FROM (
  SELECT posts.editor_id, avg(posts.score) AS total_1, 3 AS total_2
  FROM posts
  GROUP BY posts.editor_id
  ORDER BY avg(posts.score), posts.editor_id LIMIT 3
) AS posts LEFT JOIN profiles r ON r.user_id = editor_id ORDER BY posts.total_2, 1;

-- separate-counts
SELECT u.id, (SELECT count(DISTINCT p.id) FROM posts p WHERE p.user_id = u.id AND p.status = 'a') AS posts, (SELECT count(DISTINCT c.post_id) FROM comments c WHERE c.user_id = u.id), (SELECT max(c.score) FROM comments c WHERE c.user_id = u.id) FROM users u
WHERE u.name = $1 ORDER BY posts;

-- filter-first
SELECT p.id, c.n FROM posts p
LEFT JOIN LATERAL (SELECT post_id, count(*) AS n FROM comments WHERE (score > 0 OR score IS NULL) AND post_id = p.id GROUP BY post_id) c
  ON c.post_id = p.id
WHERE p.user_id = $1;

-- filter-first
WITH totals AS (SELECT post_id AS id, sum(score) AS total FROM comments GROUP BY 1)
SELECT * FROM posts JOIN LATERAL (
  SELECT * FROM totals
  WHERE totals.id = posts.id OFFSET 0
) AS totals USING (id) WHERE user_id = $1;

-- filter-first
SELECT p.id, c.total FROM comment_counts c JOIN posts p ON p.id = c.post_id AND c.post_id = ANY (ARRAY(
  SELECT p.id FROM posts p
  WHERE p.id = ANY ($1)
)) WHERE p.id = ANY ($1);

-- filter-first
SELECT * FROM comment_counts WHERE comment_counts.post_id = ANY (ARRAY(SELECT id FROM posts WHERE user_id = $1));

-- filter-first
SELECT u.id FROM users u JOIN LATERAL (
  SELECT * FROM people
  WHERE people.user_id = u.id OFFSET 0
) AS people ON people.user_id = u.id WHERE u.name = $1;

-- filter-first
UPDATE posts SET score = c.total FROM comment_counts c WHERE c.post_id = posts.id AND c.post_id = ANY (ARRAY(
  SELECT posts.id FROM posts
  WHERE user_id = $1
)) AND user_id = $1 RETURNING id, score;

-- filter-first probe-each-key
SELECT u.id, r.id FROM users u
LEFT JOIN LATERAL (SELECT id, user_id, row_number() OVER (PARTITION BY user_id ORDER BY score DESC, id) AS n FROM (
  SELECT id, user_id, score FROM posts
  WHERE user_id = u.id
  ORDER BY posts.score DESC, posts.id LIMIT 2
) AS posts) r
  ON r.user_id = u.id AND r.n <= 2
WHERE u.name = $1;

-- aggregate-once
SELECT p.* FROM posts p
LEFT JOIN (
  SELECT posts.user_id AS key_1, avg(score) AS avg_1 FROM posts
  GROUP BY posts.user_id
) AS totals_1 ON totals_1.key_1 = p.user_id WHERE score > (totals_1.avg_1 * 0.9);

-- aggregate-once
SELECT id, coalesce(totals_1.count_1, 0) AS count
FROM posts p
LEFT JOIN (
  SELECT o.editor_id AS key_1, o.status AS key_2, count(*) AS count_1 FROM posts o
  WHERE score > $1
  GROUP BY o.editor_id, o.status
) AS totals_1 ON totals_1.key_1 = p.editor_id AND totals_1.key_2 = p.status;

-- aggregate-once
SELECT id FROM posts p
LEFT JOIN (
  SELECT comments.post_id AS key_1, sum(score) AS sum_1 FROM comments
  GROUP BY comments.post_id
) AS totals_1 ON totals_1.key_1 = p.id ORDER BY coalesce(totals_1.sum_1, 0) DESC, id LIMIT 3;

-- aggregate-once
SELECT id FROM posts p
LEFT JOIN (
  SELECT posts.user_id AS key_1, avg(score) AS avg_1 FROM posts
  GROUP BY posts.user_id
) AS totals_1 ON totals_1.key_1 = p.user_id WHERE user_id = $1 AND score < totals_1.avg_1;

-- aggregate-once
DELETE FROM comments c WHERE EXISTS (
  SELECT 1 FROM (
    SELECT comments.post_id AS key_1, avg(score) AS avg_1 FROM comments
    GROUP BY comments.post_id
  ) AS totals_1
  WHERE totals_1.key_1 = c.post_id AND score < totals_1.avg_1
) RETURNING id;

-- probe-each-key
SELECT DISTINCT editor_id FROM (SELECT DISTINCT unnest(coalesce($1, NULL::integer[])) AS key_1) AS keys_1
CROSS JOIN LATERAL (
  SELECT editor_id FROM posts
  WHERE posts.editor_id BETWEEN keys_1.key_1 AND keys_1.key_1
  ORDER BY posts.editor_id LIMIT 1
) AS posts;

-- probe-each-key
SELECT user_id FROM (SELECT DISTINCT unnest(ARRAY[$1, $2, 3, NULL::integer]) AS key_1) AS keys_1
CROSS JOIN LATERAL (
  SELECT user_id, score FROM posts
  WHERE score > 1 AND posts.user_id BETWEEN keys_1.key_1 AND keys_1.key_1
  ORDER BY posts.user_id LIMIT 1
) AS posts GROUP BY user_id;

-- probe-each-key
SELECT post_id, max(score) FROM (SELECT DISTINCT unnest($1::bigint[]) AS key_1) AS keys_1
CROSS JOIN LATERAL (
  (SELECT post_id, score FROM comments
    WHERE comments.post_id = keys_1.key_1 AND comments.score IS NOT NULL
    ORDER BY comments.score DESC LIMIT 1)
  UNION ALL
  (SELECT post_id, score FROM comments
    WHERE comments.post_id = keys_1.key_1
    ORDER BY comments.score DESC LIMIT 1)
) AS comments GROUP BY 1;

-- probe-each-key
SELECT title, min(rating) = max(rating) FROM (SELECT DISTINCT unnest(ARRAY['a', 'b']::text[]) AS key_1) AS keys_1
CROSS JOIN LATERAL (
  (SELECT rating, title FROM posts
    WHERE posts.title = keys_1.key_1
    ORDER BY posts.rating LIMIT 1)
  UNION ALL
  (SELECT rating, title FROM posts
    WHERE posts.title = keys_1.key_1 AND posts.rating IS NOT NULL
    ORDER BY posts.rating DESC LIMIT 1)
) AS posts GROUP BY title;

-- probe-each-key
SELECT max(created_at) FROM (
  SELECT DISTINCT * FROM (SELECT followee_id FROM follows WHERE follower_id = $1) AS listed (key_1)
) AS keys_1
CROSS JOIN LATERAL (
  SELECT user_id, created_at FROM posts
  WHERE posts.user_id = keys_1.key_1
  ORDER BY posts.created_at DESC LIMIT 1
) AS posts;

-- probe-each-key
SELECT DISTINCT ON (post_id) * FROM (
  SELECT comments.* FROM (SELECT DISTINCT unnest(coalesce($1, NULL::integer[])) AS key_1) AS keys_1
  CROSS JOIN LATERAL (
    SELECT * FROM comments
    WHERE comments.post_id = keys_1.key_1
    ORDER BY comments.score DESC NULLS LAST, comments.id LIMIT 1
  ) AS comments
) AS comments ORDER BY post_id, score DESC NULLS LAST, id;

-- probe-each-key
SELECT user_id, score, n FROM (
  SELECT user_id, score, row_number() OVER (PARTITION BY user_id ORDER BY score DESC) AS n
  FROM (SELECT DISTINCT unnest(coalesce($1, NULL::integer[])) AS key_1) AS keys_1
  CROSS JOIN LATERAL (
    SELECT user_id, score, status FROM posts
    WHERE status = $2 AND posts.user_id = keys_1.key_1
    ORDER BY posts.score DESC LIMIT greatest($3, 0::bigint)
  ) AS posts) ranked
WHERE n <= $3;

-- probe-each-key
WITH ranked AS (SELECT *, rank() OVER w FROM (
  SELECT comments.* FROM (SELECT DISTINCT unnest(ARRAY[1, 2]) AS key_1) AS keys_1
  CROSS JOIN LATERAL (
    SELECT * FROM comments
    WHERE comments.post_id = keys_1.key_1
    ORDER BY comments.score FETCH FIRST (2) ROWS WITH TIES
  ) AS comments
) AS comments WINDOW w AS (PARTITION BY post_id ORDER BY score))
SELECT * FROM ranked WHERE rank < 3;

-- probe-each-key
SELECT * FROM (
  SELECT posts.* FROM (SELECT DISTINCT unnest(coalesce($1, NULL::integer[])) AS key_1) AS keys_1
  CROSS JOIN LATERAL (
    SELECT * FROM posts
    WHERE status = 'a' AND posts.user_id = keys_1.key_1
    ORDER BY posts.created_at DESC, posts.id LIMIT least($2::bigint + coalesce($3::bigint, 0)::numeric, 9e18)
  ) AS posts
) AS posts ORDER BY created_at DESC, id LIMIT $2 OFFSET $3;

-- probe-each-key
SELECT p.id, u.name FROM follows f JOIN LATERAL (
  SELECT id, user_id, editor_id, created_at FROM posts p
  WHERE p.user_id = f.followee_id
  ORDER BY p.created_at DESC, p.id LIMIT 3
) AS p ON p.user_id = f.followee_id LEFT JOIN users u ON u.id = p.editor_id
WHERE f.follower_id = $1 ORDER BY p.created_at DESC, p.id LIMIT 3;

-- probe-each-key
WITH lanes AS (SELECT unnest($1::text[]) AS lane)
SELECT p.id FROM (
  SELECT p.* FROM (
    SELECT DISTINCT l.lane AS key_1 FROM lanes l
  ) AS keys_1
  CROSS JOIN LATERAL (
    SELECT id, title, status, created_at FROM posts p
    WHERE p.status = 'a' AND p.title = keys_1.key_1
    ORDER BY p.created_at, p.id LIMIT 2 FOR UPDATE OF p SKIP LOCKED
  ) AS p
) AS p JOIN lanes l ON l.lane = p.title
ORDER BY p.created_at, p.id LIMIT 2;

-- probe-each-key
UPDATE posts SET status = 'b' WHERE id IN (
  SELECT id FROM (SELECT DISTINCT unnest(coalesce($1, NULL::text[])) AS key_1) AS keys_1
  CROSS JOIN LATERAL (
    SELECT id, title, status FROM posts
    WHERE status = 'a' AND posts.title = keys_1.key_1
    ORDER BY posts.id LIMIT 2 FOR UPDATE SKIP LOCKED
  ) AS posts ORDER BY id LIMIT 2) RETURNING id;

-- probe-each-key
SELECT id FROM (SELECT c.*, row_number() OVER (PARTITION BY user_id ORDER BY score DESC, id) AS n FROM (SELECT DISTINCT unnest(ARRAY[$1, $2, NULL::integer]) AS key_1) AS keys_1
CROSS JOIN LATERAL (
  SELECT * FROM comments c
  WHERE c.user_id = keys_1.key_1
  ORDER BY c.score DESC, c.id LIMIT 2
) AS c) c
WHERE user_id IN ($1, $2) AND n <= 2;

-- probe-each-key
SELECT DISTINCT status FROM (
  WITH RECURSIVE steps_1 (status) AS (
    (SELECT posts.status FROM posts
      WHERE user_id = $1 AND posts.status IS NOT NULL
      ORDER BY posts.status LIMIT 1)
    UNION ALL
    SELECT step.* FROM steps_1, LATERAL (
      SELECT posts.status FROM posts
      WHERE user_id = $1 AND posts.status > steps_1.status
      ORDER BY posts.status LIMIT 1
    ) AS step
  )
  SELECT * FROM steps_1
) AS posts;

-- probe-each-key
SELECT DISTINCT editor_id FROM (
  WITH RECURSIVE steps_1 (editor_id) AS (
    (SELECT posts.editor_id FROM posts
      WHERE posts.editor_id IS NOT NULL
      ORDER BY posts.editor_id LIMIT 1)
    UNION ALL
    SELECT step.* FROM steps_1, LATERAL (
      SELECT posts.editor_id FROM posts
      WHERE posts.editor_id > steps_1.editor_id
      ORDER BY posts.editor_id LIMIT 1
    ) AS step
  )
  SELECT * FROM steps_1
  UNION ALL
  (SELECT posts.editor_id FROM posts
    WHERE posts.editor_id IS NULL
    ORDER BY posts.editor_id LIMIT 1)
) AS posts ORDER BY 1;

-- probe-each-key
SELECT DISTINCT title FROM (
  SELECT posts.* FROM (
    WITH RECURSIVE steps_1 (key_1) AS (
      (SELECT posts.title FROM posts
        WHERE status = 'a' AND posts.title IS NOT NULL
        ORDER BY posts.title LIMIT 1)
      UNION ALL
      SELECT step.* FROM steps_1, LATERAL (
        SELECT posts.title FROM posts
        WHERE status = 'a' AND posts.title > steps_1.key_1
        ORDER BY posts.title LIMIT 1
      ) AS step
    )
    SELECT * FROM steps_1
  ) AS keys_1
  CROSS JOIN LATERAL (
    SELECT score, title, status FROM posts
    WHERE status = 'a'
      AND score <> 1
      AND posts.title BETWEEN keys_1.key_1 AND keys_1.key_1
    ORDER BY posts.title LIMIT 1
  ) AS posts
  UNION ALL
  (SELECT score, title, status FROM posts
    WHERE status = 'a'
      AND score <> 1
      AND posts.title IS NULL
    ORDER BY posts.title LIMIT 1)
) AS posts;

-- probe-each-key
SELECT count(DISTINCT status) FROM (
  WITH RECURSIVE steps_1 (status) AS (
    (SELECT posts.status FROM posts
      WHERE posts.status IS NOT NULL
      ORDER BY posts.status LIMIT 1)
    UNION ALL
    SELECT step.* FROM steps_1, LATERAL (
      SELECT posts.status FROM posts
      WHERE posts.status > steps_1.status
      ORDER BY posts.status LIMIT 1
    ) AS step
  )
  SELECT * FROM steps_1
) AS posts;

-- probe-each-key
SELECT DISTINCT org_id, status FROM (
  WITH RECURSIVE steps_1 (org_id, status) AS (
    (SELECT users.org_id, users.status FROM users
      WHERE users.org_id IS NOT NULL
      ORDER BY users.org_id, users.status LIMIT 1)
    UNION ALL
    SELECT step.* FROM steps_1, LATERAL (
      SELECT users.org_id, users.status FROM users
      WHERE (users.org_id, users.status) > (steps_1.org_id, steps_1.status)
      ORDER BY users.org_id, users.status LIMIT 1
    ) AS step
  )
  SELECT * FROM steps_1
) AS users;

-- probe-each-key
SELECT editor_id, id FROM (SELECT *, row_number() OVER (PARTITION BY editor_id ORDER BY created_at DESC, id) AS n
  FROM (
    SELECT posts.* FROM (
      WITH RECURSIVE steps_1 (key_1) AS (
        (SELECT posts.editor_id FROM posts
          WHERE posts.editor_id IS NOT NULL
          ORDER BY posts.editor_id LIMIT 1)
        UNION ALL
        SELECT step.* FROM steps_1, LATERAL (
          SELECT posts.editor_id FROM posts
          WHERE posts.editor_id > steps_1.key_1
          ORDER BY posts.editor_id LIMIT 1
        ) AS step
      )
      SELECT * FROM steps_1
    ) AS keys_1
    CROSS JOIN LATERAL (
      SELECT * FROM posts
      WHERE posts.editor_id = keys_1.key_1
      ORDER BY posts.created_at DESC, posts.id LIMIT 2
    ) AS posts
    UNION ALL
    (SELECT * FROM posts
      WHERE posts.editor_id IS NULL
      ORDER BY posts.editor_id DESC, posts.created_at DESC, posts.id LIMIT 2)
  ) AS posts) p WHERE n BETWEEN 1 AND 2;

-- bound-across-join
SELECT * FROM profiles r JOIN users u ON u.id = r.user_id WHERE r.user_id > $1 AND u.id > $1 ORDER BY r.user_id LIMIT $2;

-- bound-across-join
SELECT p.id, c.total FROM posts p LEFT JOIN comment_counts c ON c.post_id = p.id AND c.post_id < $1 WHERE p.id < $1;

-- bound-across-join
UPDATE comments SET score = p.score FROM posts p WHERE p.id = post_id AND p.id BETWEEN $1 AND $2 AND comments.post_id >= $1 AND comments.post_id <= $2 RETURNING comments.id;

-- expanded keyset
SELECT id FROM posts WHERE (score, id) > ($1, $2) ORDER BY score, id LIMIT 3;

-- keyset-bound
SELECT id FROM posts WHERE user_id = $1 AND (((score = $2 AND id > $3) OR score > $4) AND (posts.score, posts.id) >= (least($2, $4), $3)) ORDER BY user_id, score, id LIMIT 3;

-- keyset-bound
SELECT id FROM comments WHERE (score < $1 OR (score = $1 AND id > $2)) AND comments.score <= $1 ORDER BY score DESC, id LIMIT 3;

-- keyset-bound
SELECT id FROM comments WHERE (score < $1 OR (score = $2 AND (parent_id < $3 OR (parent_id = $4 AND id < $5)))) AND (comments.score, comments.parent_id, comments.id) <= (greatest($1, $2), greatest($3, $4), $5)
ORDER BY score DESC, parent_id DESC, id DESC LIMIT 5;

-- keyset-bound
SELECT id FROM posts WHERE ($1::text IS NULL OR title > $1 OR (title = $1 AND id < $2)) AND ($1::text IS NULL OR posts.title >= $1) ORDER BY title, id DESC LIMIT 3;

-- keyset-bound
SELECT id FROM posts WHERE NOT (score <= $1 AND (score <> $2 OR id <= $3)) AND (posts.score, posts.id) >= (least($1, $2), $3) ORDER BY score, id LIMIT 3;

-- arithmetic
SELECT id FROM posts WHERE created_at + interval '1 day' < $1 AND created_at <= $1::timestamp without time zone - interval '1 day' + interval '3 hours';

-- recursive-list
WITH RECURSIVE thread (id) AS (
  SELECT $1::integer UNION SELECT c.parent_id FROM comments c JOIN thread ON thread.id = c.id)
SELECT score FROM comments WHERE comments.post_id = ANY (ARRAY(SELECT id FROM thread));

-- always-true
SELECT u.id, p.id FROM users u LEFT JOIN posts p ON p.user_id = u.id AND p.status = 'a'
WHERE  u.org_id = $1;

-- probe-each-key
SELECT u.id, max(c.score), min(c.score) FROM users u LEFT JOIN LATERAL (
  (SELECT user_id, parent_id, score FROM comments c
    WHERE c.parent_id <> 1
      AND c.user_id = u.id
      AND c.score IS NOT NULL
    ORDER BY c.score DESC LIMIT 1)
  UNION ALL
  (SELECT user_id, parent_id, score FROM comments c
    WHERE c.parent_id <> 1 AND c.user_id = u.id
    ORDER BY c.score LIMIT 1)
) AS c ON c.user_id = u.id
WHERE u.id = ANY ($1) GROUP BY u.id;

-- probe-each-key
SELECT name, score FROM (
  SELECT u.name, p.score, max(p.score) OVER (PARTITION BY p.user_id) AS best
  FROM users u JOIN LATERAL (
    SELECT user_id, score FROM posts p
    WHERE p.user_id = u.id
    ORDER BY p.score DESC FETCH FIRST (1) ROWS WITH TIES
  ) AS p ON p.user_id = u.id WHERE u.id = ANY ($1)) s
WHERE score = best;

-- count-whole-row
SELECT count(*) FROM posts p WHERE p.created_at > $1;

-- page-inside
WITH own AS MATERIALIZED (SELECT id, score FROM posts WHERE user_id = $1 ORDER BY posts.score DESC, posts.id LIMIT least($2::bigint + coalesce($3::bigint, 0)::numeric, 9e18))
SELECT id FROM own ORDER BY score DESC, id LIMIT $2 OFFSET $3;

-- page-inside
SELECT id, n FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS n FROM posts WHERE user_id = $1 ORDER BY posts.id DESC LIMIT 2) s
ORDER BY n LIMIT 2;

