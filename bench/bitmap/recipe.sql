-- The published recipe on stock PostgreSQL: one query and one connection for each segment of 5 million ids.
-- Connections stay open between calls, so that no timing includes them.
CREATE FUNCTION recipe_count(segments int, all_of int[], any_of int[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    combined text := concat_ws(' | ',
        CASE WHEN all_of IS NOT NULL THEN '(SELECT bit_and(v) FROM tag_bitmaps WHERE tag_id = ANY (%1$L) AND segment = %3$s)' END,
        CASE WHEN any_of IS NOT NULL THEN '(SELECT bit_or(v) FROM tag_bitmaps WHERE tag_id = ANY (%2$L) AND segment = %3$s)' END);
    open text[] := coalesce(dblink_get_connections(), '{}');
    total bigint := 0;
BEGIN
    FOR n IN 0 .. segments - 1 LOOP
        IF 'link' || n <> ALL (open) THEN
            PERFORM dblink_connect('link' || n, 'schemagen_workers');
        END IF;
        PERFORM dblink_send_query('link' || n, format('SELECT bit_count(' || combined || ')', all_of, any_of, n));
    END LOOP;
    FOR n IN 0 .. segments - 1 LOOP
        total := total + (SELECT members FROM dblink_get_result('link' || n) AS r (members bigint));
        PERFORM FROM dblink_get_result('link' || n) AS r (members bigint);
    END LOOP;
    RETURN total;
END $$;
