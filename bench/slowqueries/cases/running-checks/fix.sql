-- Rebuilt from https://github.com/getsentry/sentry/pull/31843
-- A periodic job read a whole table for its few unfinished rows.
CREATE INDEX ON pulses (status);
