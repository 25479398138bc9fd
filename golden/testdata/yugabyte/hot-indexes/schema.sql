CREATE TABLE visits (id uuid, ticket bigserial, at timestamptz NOT NULL DEFAULT now(), page integer NOT NULL, PRIMARY KEY (id HASH));
CREATE INDEX visits_at ON visits (at ASC);
CREATE INDEX visits_ticket ON visits (ticket ASC);
