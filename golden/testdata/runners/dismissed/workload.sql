-- Dismissed in the settings.
SELECT id FROM a WHERE code = $1;

-- schemagen:ignore covering-index-4358fb3d only the nightly export runs this
SELECT id FROM b WHERE code = $1;

-- schemagen:ignore because the table is tiny
SELECT id FROM c WHERE code = $1;

-- A word in the reason is no id, so this one stays.
-- schemagen:ignore last-reading all callers want the history
SELECT id FROM d WHERE code = $1;
