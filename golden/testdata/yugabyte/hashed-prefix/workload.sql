-- name: NeedsAnOperatorClass
SELECT * FROM words WHERE word LIKE 'abc%';

-- name: FollowsByteOrder
SELECT * FROM paths WHERE path LIKE '/usr/%';
