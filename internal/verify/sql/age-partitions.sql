-- Spreads the rows of the first partition over partitions as long as the newest one.
DO $$
DECLARE
    parent regclass := current_setting('schemagen.table');
    key text := current_setting('schemagen.key');
    first regclass;
    bound timestamptz;
    oldest timestamptz;
    period interval;
    fields text := (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
                    WHERE attrelid = parent AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
BEGIN
    CREATE TEMP TABLE span ON COMMIT DROP AS
    SELECT oid, edge[1]::timestamptz AS low, edge[2]::timestamptz AS high
    FROM pg_class JOIN pg_inherits ON inhrelid = oid,
         regexp_match(pg_get_expr(relpartbound, oid), $bound$FROM \((?:'(.*)'|MINVALUE)\) TO \('(.*)'\)$bound$) edge
    WHERE inhparent = parent AND edge IS NOT NULL;
    SELECT oid, high INTO STRICT first, bound FROM span WHERE low IS NULL;
    SELECT age(high, low) INTO STRICT period FROM span WHERE low IS NOT NULL ORDER BY low DESC LIMIT 1;

    EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, first);
    EXECUTE format('SELECT min(%I) FROM %s', key, first) INTO oldest;
    FOR n IN 1..1000 LOOP
        EXIT WHEN bound <= oldest;
        EXECUTE format('CREATE TABLE %s.%I PARTITION OF %s FOR VALUES FROM (%L) TO (%L)',
            (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = parent),
            format('aged_%s_%s', parent::oid, n), parent, bound - period, bound);
        bound := bound - period;
    END LOOP;
    EXECUTE format('INSERT INTO %s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %s', parent, fields, first);
    -- As the generated upkeep does, so that tables derived from this one take up the new partitions.
    EXECUTE concat((SELECT format('CALL %s.refresh(false)', pronamespace::regnamespace) FROM pg_trigger
                    JOIN pg_proc ON pg_proc.oid = tgfoid WHERE tgrelid = parent AND tgname = 'schemagen_row'));
    EXECUTE format('ANALYZE %s', parent);
END $$;
