CREATE TABLE events (id bigserial, kind smallint NOT NULL, PRIMARY KEY (id ASC));
