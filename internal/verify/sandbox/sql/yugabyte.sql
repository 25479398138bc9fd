-- Stands in for YugabyteDB's own function, so that its bucket indexes can be tried on PostgreSQL.
CREATE FUNCTION pg_catalog.yb_hash_code(anyelement) RETURNS integer
LANGUAGE plpgsql IMMUTABLE SET timezone = 'UTC' AS 'BEGIN RETURN hashtext($1::text) & 65535; END';
