-- Rebuilt from https://github.com/treasure-data/digdag/pull/1478
-- The column that points at the last attempt had no index.
CREATE INDEX ON batches (last_try);
