-- Moves the oldest quarter of the rows further back, so that a purge has whole periods to remove.
DO $$
BEGIN
    -- A bulk session would keep a copy of the table one row at a time. The copy's refresh enables this trigger again.
    EXECUTE concat((SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname) FROM pg_trigger
                    WHERE tgrelid = current_setting('schemagen.table')::regclass AND tgname = 'schemagen_row'));
    EXECUTE format($update$
        UPDATE %1$s SET %2$I = %1$s.%2$I - (schemagen_age.quarter - schemagen_age.oldest + interval '1 day')
        FROM (SELECT min(%2$I)::timestamptz AS oldest,
                     percentile_disc(0.25) WITHIN GROUP (ORDER BY %2$I)::timestamptz AS quarter FROM %1$s) schemagen_age
        WHERE %1$s.%2$I < schemagen_age.quarter$update$,
        current_setting('schemagen.table'), current_setting('schemagen.key'));
    EXECUTE format('ANALYZE %s', current_setting('schemagen.table'));
END $$;
