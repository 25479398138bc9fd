CREATE TABLE visits (id uuid, ticket bigserial, at timestamptz NOT NULL DEFAULT now(), page integer NOT NULL, PRIMARY KEY (id HASH));
