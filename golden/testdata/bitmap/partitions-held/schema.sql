CREATE TABLE visits (user_id int NOT NULL, page_id int NOT NULL, at timestamptz NOT NULL);
