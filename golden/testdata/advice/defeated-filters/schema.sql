CREATE TABLE events (id bigint PRIMARY KEY, at timestamptz NOT NULL, tags text[] NOT NULL);
CREATE INDEX ON events (at, id);
CREATE INDEX ON events USING gin (tags);
