-- Whatever creates or alters a foreign server or user mapping, it leads to this server afterwards.
CREATE SCHEMA IF NOT EXISTS schemagen_guard;

CREATE OR REPLACE PROCEDURE schemagen_guard.repoint() LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    UPDATE pg_foreign_server s
    SET srvoptions = ARRAY[
            'host=127.0.0.1', 'port=' || current_setting('port'),
            'dbname=' || CASE w.fdwname WHEN 'dblink_fdw' THEN current_database() ELSE ':remote' END
        ] || ARRAY(
            SELECT option FROM unnest(s.srvoptions) option
            WHERE split_part(option, '=', 1) IN (
                'use_remote_estimate', 'fdw_startup_cost', 'fdw_tuple_cost', 'extensions', 'fetch_size', 'batch_size',
                'async_capable', 'updatable', 'truncatable', 'keep_connections', 'parallel_commit', 'parallel_abort',
                'analyze_sampling'))
    FROM pg_foreign_data_wrapper w WHERE w.oid = s.srvfdw;
    UPDATE pg_user_mapping SET umoptions = ARRAY['user=:login', 'password=:password'];
$$;

CREATE OR REPLACE FUNCTION schemagen_guard.on_change() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL schemagen_guard.repoint();
END $$;

DROP EVENT TRIGGER IF EXISTS schemagen_guard;
CREATE EVENT TRIGGER schemagen_guard ON ddl_command_end
    WHEN TAG IN ('CREATE SERVER', 'ALTER SERVER', 'CREATE USER MAPPING', 'ALTER USER MAPPING')
    EXECUTE FUNCTION schemagen_guard.on_change();
ALTER EVENT TRIGGER schemagen_guard ENABLE ALWAYS;

CREATE OR REPLACE PROCEDURE schemagen_guard.link() LANGUAGE plpgsql AS $$
DECLARE
    server name;
BEGIN
    FOR server IN SELECT srvname FROM pg_foreign_server LOOP
        EXECUTE format('CREATE USER MAPPING IF NOT EXISTS FOR :login SERVER %I', server);
    END LOOP;
    CALL schemagen_guard.repoint();
END $$;
