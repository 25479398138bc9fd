CREATE TABLE words (word text, uses int, PRIMARY KEY (word HASH));
CREATE TABLE paths (path text COLLATE "C", size int, PRIMARY KEY (path HASH));
