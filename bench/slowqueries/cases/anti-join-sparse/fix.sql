-- Rebuilt from https://github.com/Vacademy-io/vacademy_platform/pull/2634
-- NOT EXISTS read a whole table, on a column that is mostly null.
CREATE INDEX ON verdicts (dial_id) WHERE dial_id IS NOT NULL;
