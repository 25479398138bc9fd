-- Rebuilt from https://github.com/LuthienResearch/luthien-proxy/pull/811
-- A monitor counted the rows of the last minutes, on a column with no index.
CREATE INDEX ON calls (stored);
