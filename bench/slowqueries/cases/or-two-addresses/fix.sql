-- Rebuilt from https://github.com/fedify-dev/hollo/issues/596
-- A lookup by either of two addresses had an index for one.
CREATE INDEX ON toots (url);
