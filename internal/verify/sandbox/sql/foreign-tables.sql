-- The statements that give a remote database what the foreign tables expect of it.
WITH foreign_table AS (
    SELECT c.oid,
           coalesce((SELECT option_value FROM pg_options_to_table(f.ftoptions) WHERE option_name = 'schema_name'),
                    n.nspname) AS schema,
           coalesce((SELECT option_value FROM pg_options_to_table(f.ftoptions) WHERE option_name = 'table_name'),
                    c.relname) AS name
    FROM pg_foreign_table f JOIN pg_class c ON c.oid = f.ftrelid JOIN pg_namespace n ON n.oid = c.relnamespace
), statement (stage, sql) AS (
    SELECT 1, format('CREATE SCHEMA IF NOT EXISTS %I', schema)
    FROM (SELECT schema FROM foreign_table
          UNION SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|schemagen_|information_schema$)') s
    UNION ALL
    SELECT 2, format('CREATE EXTENSION %I SCHEMA %s', extname, extnamespace::regnamespace)
    FROM pg_extension WHERE extname NOT IN ('plpgsql', 'postgres_fdw', 'dblink')
    UNION ALL
    SELECT 3, format('CREATE TYPE %s AS ENUM (%s)', enumtypid::regtype,
                     string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder))
    FROM pg_enum GROUP BY enumtypid
    UNION ALL
    SELECT 4, format('CREATE DOMAIN %s AS %s', oid::regtype, format_type(typbasetype, typtypmod))
    FROM pg_type WHERE typtype = 'd' AND typnamespace <> 'information_schema'::regnamespace
    UNION ALL
    SELECT 5, format('CREATE TABLE IF NOT EXISTS %I.%I ()', schema, name) FROM foreign_table
    UNION ALL
    SELECT 6, format('ALTER TABLE %I.%I ADD IF NOT EXISTS %I %s', t.schema, t.name,
                     coalesce((SELECT option_value FROM pg_options_to_table(a.attfdwoptions)
                               WHERE option_name = 'column_name'), a.attname),
                     format_type(a.atttypid, a.atttypmod))
    FROM foreign_table t JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
)
SELECT sql FROM statement ORDER BY stage;
