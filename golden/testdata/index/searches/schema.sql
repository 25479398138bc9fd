CREATE TABLE docs (id int PRIMARY KEY, title varchar(200), body text, url varchar(4000), tags text[], during tstzrange);
