CREATE TABLE user_tags (user_id int, tag_id int, PRIMARY KEY (tag_id HASH, user_id ASC));
CREATE TABLE tag_bitmaps (tag_id int, segment int, v varbit, PRIMARY KEY (tag_id HASH, segment ASC));
