-- Rebuilt from https://github.com/Icinga/icingaweb2/issues/1755
-- Names were compared through lower(), which had no index.
CREATE INDEX ON things (lower(host));
