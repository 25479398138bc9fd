CREATE TABLE tags (
    id integer PRIMARY KEY,
    name text NOT NULL UNIQUE
);

CREATE TABLE user_tags (
    user_id bigint NOT NULL,
    tag_id integer NOT NULL REFERENCES tags,
    PRIMARY KEY (tag_id, user_id)
);
