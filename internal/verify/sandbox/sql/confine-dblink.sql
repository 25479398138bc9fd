-- These functions take a connection string. They move out of reach, and stand-ins that lead only to
-- this database take their names. A function that returns any record can have no stand-in.
REVOKE ALL ON FUNCTION :schema.dblink(text, text), :schema.dblink(text, text, boolean) FROM PUBLIC;
ALTER EXTENSION dblink DROP FUNCTION :schema.dblink_connect(text);
ALTER EXTENSION dblink DROP FUNCTION :schema.dblink_connect(text, text);
ALTER EXTENSION dblink DROP FUNCTION :schema.dblink_exec(text, text);
ALTER EXTENSION dblink DROP FUNCTION :schema.dblink_exec(text, text, boolean);
ALTER FUNCTION :schema.dblink_connect(text) SET SCHEMA schemagen_guard;
ALTER FUNCTION :schema.dblink_connect(text, text) SET SCHEMA schemagen_guard;
ALTER FUNCTION :schema.dblink_exec(text, text) SET SCHEMA schemagen_guard;
ALTER FUNCTION :schema.dblink_exec(text, text, boolean) SET SCHEMA schemagen_guard;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA schemagen_guard FROM PUBLIC;

-- The stand-ins run as the superuser, so they call nothing in a schema that the login can change.
CREATE FUNCTION schemagen_guard.connections() RETURNS text[] LANGUAGE c AS '$libdir/dblink', 'dblink_get_connections';

CREATE FUNCTION schemagen_guard.here() RETURNS text LANGUAGE sql AS $$
    SELECT format('host=127.0.0.1 port=%s dbname=%s user=:login password=:password',
                  current_setting('port'), current_database())
$$;

CREATE FUNCTION schemagen_guard.confined(name text) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN name = ANY (schemagen_guard.connections()) THEN name ELSE schemagen_guard.here() END
$$;

CREATE FUNCTION :schema.dblink_connect(text) RETURNS text
LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT schemagen_guard.dblink_connect(schemagen_guard.here())';

CREATE FUNCTION :schema.dblink_connect(text, text) RETURNS text
LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT schemagen_guard.dblink_connect($1, schemagen_guard.here())';

CREATE FUNCTION :schema.dblink_exec(text, text) RETURNS text
LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT schemagen_guard.dblink_exec(schemagen_guard.confined($1), $2)';

CREATE FUNCTION :schema.dblink_exec(text, text, boolean) RETURNS text
LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT schemagen_guard.dblink_exec(schemagen_guard.confined($1), $2, $3)';
