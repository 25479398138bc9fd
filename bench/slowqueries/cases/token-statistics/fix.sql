-- Rebuilt from https://github.com/HeliosSoftware/hfs/issues/281
-- A search table holds every kind of value. The planner misjudged a combination of type, parameter and code.
CREATE STATISTICS terms_token (mcv) ON kind, param, code FROM terms;
