CREATE TABLE p (id int, org int NOT NULL, PRIMARY KEY (id ASC));
CREATE TABLE c (p_id int REFERENCES p);
