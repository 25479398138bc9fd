-- Rebuilt from https://github.com/liamw1/oxibooru/issues/23
-- No index serves LIKE on citext.
CREATE INDEX ON words (lower(name::text) text_pattern_ops);
-- rewrite
SELECT id FROM words WHERE lower(name::text) LIKE lower($1::text);
