CREATE TABLE events (
  id int NOT NULL,
  k int NOT NULL,
  at timestamptz NOT NULL,
  CONSTRAINT r_u UNIQUE (id, k) DEFERRABLE
);
CREATE VIEW event_counts AS SELECT k, count(*) FROM events GROUP BY k;
CREATE ROLE reader;
GRANT SELECT ON events TO reader;
ALTER TABLE events ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON events TO reader USING (k % 2 = 0);
