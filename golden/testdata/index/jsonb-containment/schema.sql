CREATE TABLE gadget (id int PRIMARY KEY, attrs jsonb);
