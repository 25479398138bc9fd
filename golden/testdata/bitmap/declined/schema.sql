CREATE TABLE private_tags (user_id int, tag_id int, PRIMARY KEY (user_id, tag_id));
ALTER TABLE private_tags ENABLE ROW LEVEL SECURITY;
CREATE POLICY low ON private_tags USING (user_id < 100);

CREATE TABLE split_tags (user_id int, tag_id int, PRIMARY KEY (user_id, tag_id)) PARTITION BY HASH (user_id);
CREATE TABLE split_tags_0 PARTITION OF split_tags FOR VALUES WITH (MODULUS 1, REMAINDER 0);

CREATE UNLOGGED TABLE scratch_tags (user_id int, tag_id int, PRIMARY KEY (user_id, tag_id));
CREATE TABLE loose_tags (user_id int, tag_id int);

CREATE TABLE anonymous (id int PRIMARY KEY, tags int[] NOT NULL);
GRANT SELECT (tags) ON anonymous TO PUBLIC;
