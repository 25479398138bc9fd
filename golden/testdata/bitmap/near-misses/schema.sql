CREATE TABLE user_tags (user_id int, tag_id int, added date NOT NULL, PRIMARY KEY (user_id, tag_id));
CREATE TABLE posts (id int PRIMARY KEY, title text, tags text[]);
CREATE TABLE permissions (role_id int, resource_id int, flags bit(8), PRIMARY KEY (role_id, resource_id));
