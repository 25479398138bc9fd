CREATE TABLE a (id int PRIMARY KEY);
ALTER TABLE a RENAME TO b;
CREATE TABLE a (id int PRIMARY KEY);
CREATE TABLE xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx (id int PRIMARY KEY, owner int);
-- Each of these is replaced by a key, which the report names as the server does.
CREATE INDEX on_a ON a (id);
CREATE INDEX on_b ON b (id);
CREATE INDEX on_long ON xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx (id);
