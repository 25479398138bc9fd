-- Rebuilt from https://github.com/sourcegraph/sourcegraph-public-snapshot/pull/39014
-- A clean-up read the whole table to find nothing.
CREATE INDEX ON sweeps (ended);
