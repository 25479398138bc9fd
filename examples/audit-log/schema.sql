CREATE TABLE accounts (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL
);

CREATE TABLE audit_events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  account_id bigint NOT NULL REFERENCES accounts,
  action varchar(40) NOT NULL,
  happened_at timestamptz NOT NULL DEFAULT now(),
  detail jsonb
);

CREATE VIEW failed_logins AS
SELECT account_id, happened_at FROM audit_events WHERE action = 'login failed';
