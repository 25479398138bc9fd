CREATE TABLE tasks (id bigserial, kind smallint NOT NULL, PRIMARY KEY (id HASH));
