-- Rebuilt from https://github.com/windmill-labs/windmill/pull/9727
-- A clean-up used NOT IN against a list too long to hash.
-- rewrite
DELETE FROM permits WHERE NOT EXISTS (SELECT FROM waiting w WHERE w.id = permits.job_id) RETURNING job_id;
