-- Rebuilt from https://github.com/phax/phoss-smp/issues/553
-- A lookup column had an index on the other databases that the application supports, but none here.
CREATE INDEX ON cards (holder);
