CREATE TABLE shelf (id int PRIMARY KEY);
CREATE TABLE slot (shelf_id int REFERENCES shelf, pos int, PRIMARY KEY (shelf_id, pos));
