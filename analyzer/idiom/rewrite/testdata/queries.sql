-- Each query is named after the rules that change it by default, in order, or "none". The property test also makes
-- the doubtful changes. Where rows tie in a query's order, they are alike in all that it returns.

-- name: not-in
SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM posts);
-- name: not-in
DELETE FROM users WHERE created_at < $1 AND status = 'gone'
  AND id NOT IN (SELECT editor_id FROM posts WHERE editor_id IS NOT NULL) AND false RETURNING id;
-- name: not-in
UPDATE posts SET score = 0 WHERE NOT (editor_id IN (SELECT parent_id FROM comments WHERE score > $1)) RETURNING id;
-- name: not-in
SELECT id FROM comments WHERE id <> ALL (SELECT DISTINCT parent_id FROM comments WHERE score = 1);
-- name: not-in
SELECT "users"."id" FROM "users" WHERE "users"."name" = $1 OR "users"."id" NOT IN
  (SELECT "posts"."user_id" FROM "posts" UNION SELECT followee_id FROM follows);
-- name: not-in
DELETE FROM comments WHERE id NOT IN (SELECT max(id) FROM comments GROUP BY post_id) RETURNING id;
-- name: not-in
WITH idle AS (SELECT id, id NOT IN (SELECT user_id FROM posts GROUP BY user_id) AS idle FROM users) SELECT * FROM idle;
-- name: not-in
SELECT id FROM comments WHERE (post_id, user_id) NOT IN (SELECT id, user_id FROM posts);
-- name: not-in
SELECT u.id, f.followee_id FROM users u LEFT JOIN follows f ON f.follower_id = u.id
WHERE f.followee_id NOT IN (SELECT user_id FROM posts GROUP BY user_id HAVING count(*) > 2);
-- name: none
SELECT id FROM users WHERE id NOT IN (SELECT followee_id FROM follows WHERE follower_id = $1);
-- name: none
SELECT id, id NOT IN (SELECT editor_id FROM posts) FROM users;
-- name: none
SELECT id FROM users WHERE NOT (name = 'a' OR id NOT IN (SELECT editor_id FROM posts));
-- name: none
SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM posts WHERE random() < 2);
-- name: none
SELECT id FROM comments WHERE (post_id, parent_id) NOT IN (SELECT id, editor_id FROM posts);
-- name: none
SELECT id FROM posts WHERE rating NOT IN (SELECT score FROM comments);

-- name: in-subquery
SELECT * FROM posts WHERE user_id = $1 AND id IN (SELECT DISTINCT post_id FROM comments WHERE score > 1);
-- name: in-subquery
SELECT t.* FROM posts t WHERE t.user_id = $1 AND t.id IN (
  SELECT DISTINCT p.id FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE c.id IS NULL OR c.score > 1);
-- name: in-subquery
UPDATE posts SET score = 1 WHERE user_id = $1
  AND id IN (SELECT post_id FROM comments GROUP BY 1 HAVING count(*) > $2) RETURNING id;
-- name: in-subquery
SELECT id FROM posts WHERE user_id = $1 AND (status = 'a' OR id IN (SELECT post_id FROM comments));
-- name: in-subquery
SELECT id, id IN (SELECT post_id FROM comments) FROM posts WHERE user_id = $1;
-- name: in-subquery
SELECT id FROM comments WHERE user_id = $1 AND id = ANY (SELECT parent_id FROM comments GROUP BY parent_id);
-- name: in-subquery
SELECT id, CASE WHEN editor_id IN (SELECT parent_id FROM comments) THEN 1 ELSE 2 END FROM posts WHERE user_id = $1;
-- name: in-subquery
SELECT id FROM users WHERE id IN (SELECT DISTINCT editor_id FROM posts);
-- name: none
SELECT id FROM posts WHERE user_id = $1 AND id IN (SELECT post_id FROM comments);
-- name: none
SELECT id FROM posts WHERE editor_id IS NULL OR editor_id IN (SELECT id FROM users WHERE status = 'a');
-- name: none
SELECT id FROM posts WHERE id IN (SELECT DISTINCT post_id FROM comments WHERE user_id = $1);
-- name: none
SELECT id, editor_id IN (SELECT user_id FROM comments) FROM posts WHERE user_id = $1;

-- name: unmatched-join
SELECT p.* FROM posts p LEFT JOIN comments c ON c.post_id = p.id AND c.score > $1 WHERE c.id IS NULL;
-- name: unmatched-join
DELETE FROM comments WHERE post_id IN (SELECT posts.id FROM posts
  LEFT OUTER JOIN follows ON follower_id = posts.user_id JOIN users ON users.id = posts.user_id
  WHERE followee_id IS NULL) RETURNING id;
-- name: unmatched-join
SELECT id FROM posts LEFT JOIN (SELECT DISTINCT post_id FROM comments) c ON c.post_id = id
WHERE user_id = $1 AND c.post_id IS NULL;
-- name: none
SELECT p.id FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE c.post_id IS NULL;
-- name: none
SELECT p.id FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE c.score IS NULL;
-- name: none
SELECT * FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE c.id IS NULL;

-- name: joined-distinct
SELECT p.id FROM posts p JOIN (SELECT DISTINCT post_id FROM comments) c ON c.post_id = p.id WHERE p.user_id = $1;
-- name: filter-first
SELECT p.id FROM posts p JOIN (SELECT DISTINCT post_id, score FROM comments) c ON c.post_id = p.id WHERE p.user_id = $1;

-- name: distinct-join
SELECT DISTINCT "posts".* FROM "posts" INNER JOIN "comments" ON "comments"."post_id" = "posts"."id"
WHERE "comments"."score" > 1 ORDER BY "posts"."created_at" DESC, "posts"."id" LIMIT $1;
-- name: distinct-join count-rows
SELECT count(DISTINCT u.id) FROM users u JOIN posts p ON p.user_id = u.id JOIN comments c ON c.post_id = p.id;
-- name: distinct-join
SELECT u.id, u.name FROM posts p, users u WHERE p.user_id = u.id AND p.status = 'a' GROUP BY u.id, u.name;
-- name: distinct-join
SELECT DISTINCT p.id, u.name FROM posts p JOIN users u ON u.id = p.user_id LEFT JOIN comments c ON c.post_id = p.id
  LEFT JOIN follows f ON f.follower_id = c.user_id WHERE f.followee_id > 1;
-- name: distinct-join or-array
SELECT DISTINCT p.id, p.title FROM posts p LEFT OUTER JOIN comments c ON (p.id = c.post_id)
WHERE (p.user_id = $1 OR c.user_id = $1);
-- name: distinct-join
SELECT DISTINCT p.id, p.created_at FROM posts p JOIN users u ON u.id = p.user_id ORDER BY p.created_at, p.id LIMIT 3;
-- name: none
SELECT DISTINCT p.id, c.score FROM posts p JOIN comments c ON c.post_id = p.id;
-- name: none
SELECT u.id, count(*) FROM users u JOIN posts p ON p.user_id = u.id GROUP BY u.id;
-- name: none
SELECT DISTINCT p.id FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE c.score IS NULL OR p.score = 1;
-- name: none
SELECT DISTINCT p.id, p.title FROM posts p JOIN comments c ON c.post_id = p.id WHERE c.user_id = $1;

-- name: count-rows
SELECT status, count(id), count(id) FILTER (WHERE status > 'a') FROM posts GROUP BY status HAVING count(id) > 0;
-- name: count-rows
SELECT COUNT("comments"."id") FROM "comments" WHERE "comments"."post_id" = $1;
-- name: none
SELECT count(title) FROM posts WHERE status = 'a';
-- name: none
SELECT u.id, count(p.id) FROM users u LEFT JOIN posts p ON p.user_id = u.id GROUP BY u.id;
-- name: none
SELECT count(id) FROM posts;
-- name: none
SELECT count(DISTINCT p.id), sum(c.score) FROM posts p JOIN comments c ON c.post_id = p.id;

-- name: count-exists
SELECT id FROM posts p WHERE (SELECT count(*) FROM comments WHERE post_id = p.id) > 0;
-- name: count-exists
DELETE FROM profiles WHERE 0 = (SELECT count(id) FROM posts WHERE posts.user_id = profiles.user_id) RETURNING *;
-- name: count-exists
SELECT CASE WHEN count(1) <> 0 THEN true ELSE false END FROM posts WHERE user_id = $1 OR title = 'a';
-- name: none
SELECT id FROM posts p WHERE user_id = $1 AND (SELECT count(score) FROM comments WHERE post_id = p.id) > 0;
-- name: count-exists
SELECT (SELECT count(*) FROM posts WHERE user_id = $1) >= 1 AS found;
-- name: none
SELECT user_id, count(*) > 0 FROM posts GROUP BY user_id;
-- name: none
SELECT count(*) > 0 FROM posts WHERE id = $1;

-- name: or-union
SELECT id, title FROM posts WHERE user_id = $1 OR editor_id = $1 ORDER BY created_at DESC, id LIMIT $2 OFFSET $3;
-- name: or-union
SELECT * FROM posts WHERE $1 IN (user_id, editor_id) AND status = 'a' ORDER BY id DESC LIMIT 3;
-- name: or-union
SELECT p.id, c.id FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE p.editor_id = $1 OR c.parent_id = $2;
-- name: or-union probe-each-key
SELECT p.score FROM posts p JOIN users u ON u.id = p.user_id AND (u.name = $1 OR p.editor_id = $2 AND p.score > 1)
ORDER BY 1 LIMIT 4;
-- name: or-union probe-each-key
WITH feed AS (SELECT id FROM posts WHERE user_id IN (SELECT followee_id FROM follows WHERE follower_id = $1)
  OR editor_id = $1 ORDER BY id DESC LIMIT 4) SELECT * FROM feed;
-- name: or-union
SELECT DISTINCT p.title, c.score FROM posts p JOIN comments c ON c.post_id = p.id WHERE p.user_id = $1 OR c.user_id = $1;
-- name: or-union
SELECT p.id, c.id FROM posts p JOIN comments c ON c.post_id = p.id OR c.user_id = p.editor_id;
-- name: or-union
SELECT count(*) AS total FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE p.editor_id = $1 OR c.user_id = $2;
-- name: or-array
UPDATE posts SET score = 0
WHERE editor_id = $1 OR user_id IN (SELECT followee_id FROM follows WHERE follower_id = $1) RETURNING id;
-- name: or-array
SELECT count(*) FROM posts p
WHERE p.editor_id = $1 OR EXISTS (SELECT 1 FROM comments c WHERE c.post_id = p.id AND c.user_id = $1);
-- name: or-keys
SELECT count(*), sum(p.score) FROM posts p LEFT JOIN users u ON u.id = p.editor_id WHERE u.name = $1 OR p.user_id = $2;
-- name: or-keys
DELETE FROM comments c USING posts p WHERE p.id = c.post_id AND (p.user_id = $1 OR c.user_id = $1) RETURNING c.id;
-- name: none
SELECT id FROM posts WHERE user_id = $1 OR editor_id = $1;
-- name: none
WITH RECURSIVE thread AS (SELECT id, user_id FROM comments WHERE id = $1 UNION
  SELECT c.id, c.user_id FROM comments c JOIN thread t ON c.parent_id = t.id OR c.post_id = t.id)
SELECT * FROM thread;
-- name: none
SELECT 1::bigint UNION ALL (SELECT '2' FROM posts WHERE user_id = $1 OR editor_id = $1 ORDER BY id LIMIT 2);
-- name: none
SELECT p.id FROM posts p JOIN users u ON u.id = p.user_id WHERE u.status = 'a' OR p.editor_id = $1;
-- name: none
SELECT p.id FROM posts p JOIN comments c ON c.post_id = p.id WHERE p.id = $1 AND (p.user_id = $2 OR c.user_id = $2);
-- name: none
SELECT id FROM posts WHERE $1::int IS NULL OR user_id = $1 ORDER BY id LIMIT 3;

-- name: or-join
SELECT u.id, f.* FROM users u LEFT JOIN follows f ON f.follower_id = u.id OR f.followee_id = u.id;
-- name: or-join
SELECT u.id, count(p.id) FROM users u JOIN posts p ON u.id IN (p.user_id, p.editor_id) GROUP BY u.id;
-- name: or-join
SELECT * FROM posts p, users u WHERE p.user_id = u.id OR p.editor_id = u.id;
-- name: or-exists
SELECT id FROM users u WHERE NOT EXISTS (SELECT FROM posts WHERE score > 1 AND (user_id = u.id OR editor_id = u.id));
-- name: none
SELECT u.id, p.id FROM posts p LEFT JOIN users u ON p.user_id = u.id OR p.editor_id = u.id;
-- name: none
SELECT u.id, p.id FROM users u JOIN posts p ON p.user_id = u.id OR p.editor_id = u.id WHERE u.id = $1;

-- name: page-first
SELECT p.id, p.created_at, count(c.id) AS comments FROM posts p LEFT JOIN comments c ON c.post_id = p.id
WHERE p.status = $1 GROUP BY p.id, p.created_at ORDER BY p.created_at DESC, p.id LIMIT $2 OFFSET $3;
-- name: page-first
SELECT p.id, u.name, sum(c.score) FROM posts p JOIN users u ON u.id = p.user_id JOIN comments c ON c.post_id = p.id
WHERE u.status = 'a' AND c.score > 0 GROUP BY 1, 2, p.score ORDER BY p.score, 1 LIMIT 3;
-- name: page-first
SELECT p.*, u.name, (SELECT max(score) FROM comments WHERE post_id = p.id) FROM posts p
JOIN users u ON u.id = p.user_id ORDER BY p.created_at, p.id LIMIT 3 OFFSET $1;
-- name: page-first filter-first
SELECT p.id, c.total FROM posts p LEFT JOIN comment_counts c ON c.post_id = p.id ORDER BY p.id DESC LIMIT 3;
-- name: page-first
SELECT p.id, r.name FROM posts p LEFT JOIN profiles r ON r.user_id = p.editor_id ORDER BY p.score * 2, p.id LIMIT 3;
-- name: none
SELECT p.id, count(c.id) FROM posts p LEFT JOIN comments c ON c.post_id = p.id GROUP BY p.id ORDER BY 2, 1 LIMIT 3;
-- name: none
SELECT p.id FROM posts p LEFT JOIN comments c ON c.post_id = p.id GROUP BY p.id HAVING count(*) > 1 ORDER BY 1 LIMIT 3;
-- name: none
SELECT p.id, p.title FROM posts p LEFT JOIN comments c ON c.post_id = p.id ORDER BY p.id LIMIT 3 OFFSET $1;
-- name: none
SELECT p.id, u.name FROM posts p JOIN users u ON u.id = p.user_id ORDER BY p.created_at, p.id LIMIT 3;

-- name: page-first
SELECT u.name, s.n FROM (SELECT user_id, count(*) AS n FROM posts GROUP BY 1) s JOIN users u ON u.id = s.user_id
WHERE s.n > $1 ORDER BY s.n DESC, s.user_id LIMIT 2;
-- name: group-first
SELECT u.id, u.name, count(*) AS n, sum(p.score) FROM posts p JOIN users u ON u.id = p.user_id WHERE p.status = $1
GROUP BY u.id, u.name HAVING max(p.score) > 1 ORDER BY count(*) DESC, u.id LIMIT 2 OFFSET $2;
-- name: group-first
SELECT editor_id, r.name, avg(score) FROM posts LEFT JOIN profiles r ON r.user_id = editor_id
GROUP BY 1, 2 ORDER BY 3, 1 LIMIT 3;
-- name: none
SELECT u.name, count(*) FROM posts p JOIN users u ON u.id = p.user_id GROUP BY u.name ORDER BY 2, 1 LIMIT 2;
-- name: none
SELECT u.id, count(*) FROM posts p JOIN users u ON u.id = p.editor_id GROUP BY u.id ORDER BY 2, 1 LIMIT 2;
-- name: separate-counts
SELECT u.id, count(DISTINCT p.id) AS posts, count(DISTINCT c.post_id), max(c.score) FROM users u
LEFT JOIN posts p ON p.user_id = u.id AND p.status = 'a' LEFT JOIN comments c ON c.user_id = u.id
WHERE u.name = $1 GROUP BY u.id ORDER BY posts;
-- name: none
SELECT u.id, count(p.id), count(DISTINCT c.id) FROM users u
LEFT JOIN posts p ON p.user_id = u.id LEFT JOIN comments c ON c.user_id = u.id GROUP BY u.id;

-- name: filter-first
SELECT p.id, c.n FROM posts p
LEFT JOIN (SELECT post_id, count(*) AS n FROM comments WHERE score > 0 OR score IS NULL GROUP BY post_id) c
  ON c.post_id = p.id
WHERE p.user_id = $1;
-- name: filter-first
WITH totals AS (SELECT post_id AS id, sum(score) AS total FROM comments GROUP BY 1)
SELECT * FROM posts JOIN totals USING (id) WHERE user_id = $1;
-- name: filter-first
SELECT p.id, c.total FROM comment_counts c JOIN posts p ON p.id = c.post_id WHERE p.id = ANY ($1);
-- name: filter-first
SELECT * FROM comment_counts WHERE post_id IN (SELECT id FROM posts WHERE user_id = $1);
-- name: filter-first
SELECT u.id FROM users u JOIN people ON people.user_id = u.id WHERE u.name = $1;
-- name: filter-first
UPDATE posts SET score = c.total FROM comment_counts c WHERE c.post_id = posts.id AND user_id = $1 RETURNING id, score;
-- name: filter-first probe-each-key
SELECT u.id, r.id FROM users u
LEFT JOIN (SELECT id, user_id, row_number() OVER (PARTITION BY user_id ORDER BY score DESC, id) AS n FROM posts) r
  ON r.user_id = u.id AND r.n <= 2
WHERE u.name = $1;
-- name: none
SELECT p.id, c.total FROM posts p LEFT JOIN comment_counts c ON c.post_id = p.id;
-- name: none
SELECT p.id, c.total FROM posts p JOIN comment_counts c ON c.post_id = p.id WHERE p.id = $1;
-- name: none
SELECT p.id FROM posts p JOIN comment_counts c ON c.total = p.score WHERE p.user_id = $1;
-- name: none
SELECT p.id, r.n FROM posts p JOIN (SELECT post_id, rank() OVER (ORDER BY score) AS n FROM comments) r
  ON r.post_id = p.id WHERE p.user_id = $1;

-- name: aggregate-once
SELECT * FROM posts p WHERE score > (SELECT avg(score) * 0.9 FROM posts WHERE user_id = p.user_id);
-- name: aggregate-once
SELECT id, (SELECT count(*) FROM posts o WHERE o.editor_id = p.editor_id AND o.status = p.status AND score > $1)
FROM posts p;
-- name: aggregate-once
SELECT id FROM posts p ORDER BY (SELECT coalesce(sum(score), 0) FROM comments WHERE post_id = p.id) DESC, id LIMIT 3;
-- name: aggregate-once
SELECT id FROM posts p WHERE user_id = $1 AND score < (SELECT avg(score) FROM posts WHERE user_id = p.user_id);
-- name: aggregate-once
DELETE FROM comments c WHERE score < (SELECT avg(score) FROM comments WHERE post_id = c.post_id) RETURNING id;
-- name: none
DELETE FROM comments c WHERE 2 > (SELECT count(*) FROM comments WHERE parent_id = c.post_id) RETURNING id;
-- name: none
SELECT id, (SELECT count(*) FROM comments WHERE post_id = p.id) FROM posts p WHERE user_id = $1;
-- name: none
SELECT id, (SELECT count(*) FROM posts WHERE user_id = p.user_id AND score > p.score) FROM posts p;
-- name: none
SELECT id, (SELECT sum(o.score + p.score) FROM posts o WHERE user_id = p.user_id) FROM posts p;

-- name: probe-each-key
SELECT DISTINCT editor_id FROM posts WHERE editor_id = ANY ($1);
-- name: probe-each-key
SELECT user_id FROM posts WHERE user_id IN ($1, $2, 3) AND score > 1 GROUP BY user_id;
-- name: probe-each-key
SELECT post_id, max(score) FROM comments WHERE post_id = ANY ($1::bigint[]) GROUP BY 1;
-- name: probe-each-key
SELECT title, min(rating) = max(rating) FROM posts WHERE title IN ('a', 'b') GROUP BY title;
-- name: probe-each-key
SELECT max(created_at) FROM posts WHERE user_id IN (SELECT followee_id FROM follows WHERE follower_id = $1);
-- name: probe-each-key
SELECT DISTINCT ON (post_id) * FROM comments WHERE post_id = ANY ($1) ORDER BY post_id, score DESC NULLS LAST, id;
-- name: probe-each-key
SELECT user_id, score, n FROM (
  SELECT user_id, score, row_number() OVER (PARTITION BY user_id ORDER BY score DESC) AS n
  FROM posts WHERE user_id = ANY ($1) AND status = $2) ranked
WHERE n <= $3;
-- name: probe-each-key
WITH ranked AS (SELECT *, rank() OVER w FROM comments WHERE post_id IN (1, 2) WINDOW w AS (PARTITION BY post_id ORDER BY score))
SELECT * FROM ranked WHERE rank < 3;
-- name: probe-each-key
SELECT * FROM posts WHERE user_id = ANY ($1) AND status = 'a' ORDER BY created_at DESC, id LIMIT $2 OFFSET $3;
-- name: probe-each-key
SELECT p.id, u.name FROM follows f JOIN posts p ON p.user_id = f.followee_id LEFT JOIN users u ON u.id = p.editor_id
WHERE f.follower_id = $1 ORDER BY p.created_at DESC, p.id LIMIT 3;
-- name: probe-each-key
WITH lanes AS (SELECT unnest($1::text[]) AS lane)
SELECT p.id FROM posts p JOIN lanes l ON l.lane = p.title WHERE p.status = 'a'
ORDER BY p.created_at, p.id LIMIT 2 FOR UPDATE OF p SKIP LOCKED;
-- name: probe-each-key
UPDATE posts SET status = 'b' WHERE id IN (
  SELECT id FROM posts WHERE title = ANY ($1) AND status = 'a' ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED) RETURNING id;
-- name: probe-each-key
SELECT id FROM (SELECT c.*, row_number() OVER (PARTITION BY user_id ORDER BY score DESC, id) AS n FROM comments c) c
WHERE user_id IN ($1, $2) AND n <= 2;
-- name: none
SELECT id FROM (SELECT c.*, row_number() OVER (PARTITION BY score ORDER BY id) AS n FROM comments c) c
WHERE user_id IN ($1, $2) AND n <= 2;
-- name: probe-each-key
SELECT DISTINCT status FROM posts WHERE user_id = $1;
-- name: probe-each-key
SELECT DISTINCT editor_id FROM posts ORDER BY 1;
-- name: probe-each-key
SELECT DISTINCT title FROM posts WHERE status = 'a' AND score <> 1;
-- name: probe-each-key
SELECT count(DISTINCT status) FROM posts;
-- name: probe-each-key
SELECT DISTINCT org_id, status FROM users;
-- name: probe-each-key
SELECT editor_id, id FROM (SELECT *, row_number() OVER (PARTITION BY editor_id ORDER BY created_at DESC, id) AS n
  FROM posts) p WHERE n BETWEEN 1 AND 2;
-- name: none
SELECT editor_id, max(rating) > 1 FROM posts GROUP BY editor_id;
-- name: none
SELECT DISTINCT created_at FROM posts;
-- name: none
SELECT post_id, count(*) FROM comments WHERE post_id = ANY ($1) GROUP BY 1;
-- name: none
SELECT * FROM posts WHERE id = ANY ($1) ORDER BY created_at, id LIMIT 3;
-- name: none
SELECT * FROM posts WHERE status IN ('a', 'b') ORDER BY created_at, id LIMIT 3;
-- name: none
SELECT id FROM posts WHERE user_id = ANY ($1) ORDER BY id LIMIT 3 FOR UPDATE;
-- name: none
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY user_id ORDER BY id) AS n FROM posts
  WHERE user_id = ANY ($1)) p WHERE n > 1;
-- name: none
SELECT p.id FROM posts p JOIN comments c ON c.post_id = p.id AND c.score > p.score WHERE p.user_id = ANY ($1)
ORDER BY p.id LIMIT 3;

-- name: bound-across-join
SELECT * FROM profiles r JOIN users u ON u.id = r.user_id WHERE r.user_id > $1 ORDER BY r.user_id LIMIT $2;
-- name: bound-across-join
SELECT p.id, c.total FROM posts p LEFT JOIN comment_counts c ON c.post_id = p.id WHERE p.id < $1;
-- name: bound-across-join
UPDATE comments SET score = p.score FROM posts p WHERE p.id = post_id AND p.id BETWEEN $1 AND $2 RETURNING comments.id;
-- name: none
SELECT * FROM profiles r JOIN users u ON u.id = r.user_id WHERE r.user_id > $1 AND u.id > $1 ORDER BY u.id LIMIT 3;
-- name: none
SELECT * FROM users u LEFT JOIN profiles r ON u.id = r.user_id AND r.user_id > $1 ORDER BY u.id LIMIT 3;

-- name: expanded keyset
SELECT id FROM posts WHERE score > $1 OR (score = $1 AND id > $2) ORDER BY score, id LIMIT 3;
-- name: keyset-bound
SELECT id FROM posts WHERE user_id = $1 AND ((score = $2 AND id > $3) OR score > $4) ORDER BY user_id, score, id LIMIT 3;
-- name: keyset-bound
SELECT id FROM comments WHERE score < $1 OR (score = $1 AND id > $2) ORDER BY score DESC, id LIMIT 3;
-- name: keyset-bound
SELECT id FROM comments WHERE score < $1 OR (score = $2 AND (parent_id < $3 OR (parent_id = $4 AND id < $5)))
ORDER BY score DESC, parent_id DESC, id DESC LIMIT 5;
-- name: keyset-bound
SELECT id FROM posts WHERE $1::text IS NULL OR title > $1 OR (title = $1 AND id < $2) ORDER BY title, id DESC LIMIT 3;
-- name: keyset-bound
SELECT id FROM posts WHERE NOT (score <= $1 AND (score <> $2 OR id <= $3)) ORDER BY score, id LIMIT 3;
-- name: none
SELECT id FROM posts WHERE score >= $1 AND (score > $1 OR id > $2) ORDER BY score, id LIMIT 3;
-- name: none
SELECT id FROM comments WHERE score > $1 OR (score = $1 AND id > $2) OR score IS NULL ORDER BY score, id LIMIT 3;

-- name: arithmetic
SELECT id FROM posts WHERE created_at + interval '1 day' < $1;
-- name: none
SELECT id FROM posts WHERE id = $1 AND created_at + interval '1 day' < $2;

-- name: recursive-list
WITH RECURSIVE thread (id) AS (
  SELECT $1::integer UNION SELECT c.parent_id FROM comments c JOIN thread ON thread.id = c.id)
SELECT score FROM comments WHERE post_id IN (SELECT id FROM thread);
-- name: none
WITH RECURSIVE thread (id) AS (
  SELECT $1::integer UNION SELECT c.parent_id FROM comments c JOIN thread ON thread.id = c.id)
SELECT score FROM comments WHERE id IN (SELECT id FROM thread);

-- name: always-true
SELECT u.id, p.id FROM users u LEFT JOIN posts p ON p.user_id = u.id AND p.status = 'a'
WHERE (p.status = 'a' OR p.title IS NULL) AND u.org_id = $1;
-- name: none
SELECT u.id, p.id FROM users u LEFT JOIN posts p ON p.user_id = u.id WHERE p.status = 'a' OR p.status IS NULL;

-- name: probe-each-key
SELECT u.id, max(c.score), min(c.score) FROM users u LEFT JOIN comments c ON c.user_id = u.id AND c.parent_id <> 1
WHERE u.id = ANY ($1) GROUP BY u.id;
-- name: none
SELECT u.id, max(c.score) FROM users u LEFT JOIN comments c ON c.user_id = u.id
WHERE u.id = ANY ($1) AND c.parent_id IS NULL GROUP BY u.id;
-- name: probe-each-key
SELECT name, score FROM (
  SELECT u.name, p.score, max(p.score) OVER (PARTITION BY p.user_id) AS best
  FROM users u JOIN posts p ON p.user_id = u.id WHERE u.id = ANY ($1)) s
WHERE score = best;
-- name: none
SELECT name, score FROM (
  SELECT u.name, p.score, max(p.score) OVER (PARTITION BY p.user_id) AS best
  FROM users u JOIN posts p ON p.user_id = u.id WHERE u.id = ANY ($1)) s
WHERE score < best;

-- name: count-whole-row
SELECT count(p.*) FROM posts p WHERE p.created_at > $1;
-- name: none
SELECT count(p.*) FROM users u LEFT JOIN posts p ON p.user_id = u.id;

-- name: page-inside
WITH own AS MATERIALIZED (SELECT id, score FROM posts WHERE user_id = $1)
SELECT id FROM own ORDER BY score DESC, id LIMIT $2 OFFSET $3;
-- name: page-inside
SELECT id, n FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS n FROM posts WHERE user_id = $1) s
ORDER BY n LIMIT 2;
-- name: none
WITH found AS MATERIALIZED (SELECT id FROM posts WHERE title LIKE $1) SELECT id FROM found ORDER BY id LIMIT 2;
-- name: none
SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id) AS n FROM posts) s ORDER BY n DESC LIMIT 2;
