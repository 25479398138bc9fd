-- Rebuilt from https://github.com/open-metadata/OpenMetadata/pull/27745
-- The query lost the filter that its partial index needs. Its pattern is a prefix, passed as a parameter.
CREATE INDEX ON labelings (target_lower text_pattern_ops);
