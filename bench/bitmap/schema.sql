CREATE TABLE user_tags (user_id int, tag_id int, PRIMARY KEY (tag_id, user_id));
CREATE TABLE tag_bitmaps (tag_id int, segment int, v varbit NOT NULL, PRIMARY KEY (tag_id, segment));
