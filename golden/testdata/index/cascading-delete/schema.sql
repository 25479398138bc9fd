CREATE TABLE teams (id int PRIMARY KEY);
CREATE TABLE boards (id int PRIMARY KEY, team_id int REFERENCES teams ON DELETE CASCADE);
CREATE TABLE cards (id int PRIMARY KEY, board_id int REFERENCES boards ON DELETE CASCADE, owner_id int);
