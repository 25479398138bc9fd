-- Rebuilt from https://github.com/Netflix/metaflow-service/pull/314
-- Without an index for the order, a lateral join ran for every row before the limit.
CREATE INDEX ON trips (began);
