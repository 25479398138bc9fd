-- Rebuilt from https://github.com/PostHog/posthog/pull/37164
-- count(t.*) needs whole rows, so no index could answer it.
-- rewrite
SELECT count(*) FROM imports t WHERE t.changed > $1;
