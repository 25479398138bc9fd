-- Keep bitmaps of patient_id for public.patient_flags (flag)
-- Written by schemagen for finding parallel-bitmap-ff117b19.
--
-- Serves:   Both at workload.sql:2
-- Why:      These queries read a row for every id of every listed tag. A bitmap spends one bit on
--           an id, and stays exact after each commit.
-- Cost:     Every write runs a trigger, each changed tag of an id adds a small row, and every 32
--           changes to one bitmap rewrite its 64 kB. The backfill reads the table twice and blocks
--           no one. Large counts take up to max_parallel_workers_per_gather more connections, once
--           an operator has set up the dblink server schemagen_workers. Until then they run
--           serially.
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT public.patient_flags_by_flag_count(all_of => ARRAY[$1::text, $2::text]) AS count
--
-- This is part 2 of 2. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '10min';
-- +goose StatementBegin
-- The backfill. It blocks no reader or writer, and the triggers already note every change.
SELECT public.patient_flags_by_flag_rebuild();
ANALYZE public.patient_flags_by_flag_bitmaps, public.patient_flags_by_flag_pending;

-- The matching ids from the source alone: the answer that the bitmaps must agree with.
-- With matching, an id needs exactly that many of all_of, as under HAVING count(*) = matching.
-- It has no settings of its own, so that it is planned as part of the calling query.
CREATE FUNCTION public.patient_flags_by_flag_plain(
    all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false, matching bigint DEFAULT NULL)
RETURNS SETOF integer LANGUAGE sql STABLE AS $$
    SELECT held.id
    FROM (SELECT t.patient_id::integer AS id,
                 nullif(count(*) FILTER (WHERE t.flag = ANY ($1)), 0)
                     = coalesce($5, (SELECT count(*) FROM (SELECT DISTINCT unnest($1)) AS d)) AS has_all,
                 bool_or(t.flag = ANY ($2)) AS has_any,
                 bool_or(t.flag = ANY ($3)) AS has_none
          FROM public.patient_flags AS t
          WHERE t.flag = ANY ($1 || $2 || $3)
          GROUP BY 1) AS held
    WHERE CASE WHEN $4 THEN has_all OR has_any
               WHEN $1 = '{}' AND $5 IS NULL THEN has_any
               ELSE has_all AND ($2 IS NULL OR has_any) END
      AND ($3 = '{}' OR has_none IS NOT TRUE)
$$;

-- Whether the bitmaps can answer, and with less work than the source.
CREATE FUNCTION public.patient_flags_by_flag_usable(
    all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false, matching bigint DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    source oid := 'public.patient_flags'::regclass;
    tags text[] := all_of || any_of || none_of;
    -- Work is counted in rows of the source. A bitmap is worth 256, and a pending id 16.
    saved bigint;
BEGIN
    -- This checks the caller's right to the source, and locks it before the bitmaps as TRUNCATE does.
    PERFORM t.patient_id, t.flag FROM public.patient_flags AS t WHERE false;
    IF row_security_active(source)
       -- A snapshot from before the backfill does not see this function either.
       OR NOT EXISTS (SELECT FROM pg_proc AS f WHERE f.proname = 'patient_flags_by_flag_usable')
       OR EXISTS (SELECT FROM pg_inherits AS i WHERE i.inhrelid = source OR i.inhparent = source)
       OR (SELECT count(*) < 4 FROM pg_trigger AS g WHERE g.tgrelid = source AND g.tgenabled IN ('O', 'A') AND g.tgname IN (
           'patient_flags_by_flag_insert', 'patient_flags_by_flag_update', 'patient_flags_by_flag_delete', 'patient_flags_by_flag_truncate'))
       OR EXISTS (SELECT FROM unnest(tags) AS w WHERE octet_length(w) > 2000)
       OR matching IS NOT NULL AND (matching = 0 OR (SELECT matching <> count(DISTINCT w) OR count(w) < count(*) FROM unnest(all_of) AS w))
    THEN
        RETURN false;
    END IF;
    SELECT coalesce(sum(b.members - 256), 0) INTO saved FROM public.patient_flags_by_flag_bitmaps AS b WHERE b.tag = ANY (tags);
    RETURN saved > 0 AND saved > (
        SELECT 16 * count(*) + 256 * count(DISTINCT p.id >> 19)
        FROM (SELECT p.id FROM public.patient_flags_by_flag_pending AS p WHERE p.tag = ANY (tags) LIMIT greatest(saved / 16, 0) + 1) AS p);
END $$;

-- Lists the segments that have some of the tags, without reading a bitmap.
-- Two sessions get the same version only if they see the very same rows.
CREATE FUNCTION public.patient_flags_by_flag_survey(
    tags text[], first_segment bigint DEFAULT -1::bigint << 44, last_segment bigint DEFAULT ~(-1::bigint << 44))
RETURNS TABLE (segment bigint, version numeric, bytes bigint, stored_members bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_variable
BEGIN
    -- Answers for public.patient_flags (flag, patient_id).
    -- This checks the caller's right to the source, and locks it before the bitmaps as TRUNCATE does.
    PERFORM t.patient_id, t.flag FROM public.patient_flags AS t WHERE false;
    IF row_security_active('public.patient_flags'::regclass) THEN
        RAISE insufficient_privilege USING MESSAGE = 'bitmaps cannot apply row-level security';
    END IF;
    IF EXISTS (SELECT FROM unnest(tags) AS w WHERE octet_length(w) > 2000) THEN
        RAISE program_limit_exceeded USING MESSAGE = 'a tag of over 2000 bytes has no bitmaps';
    END IF;
    RETURN QUERY
    SELECT r.segment, sum(r.version), greatest(count(r.members), 1) * 65536,
           CASE WHEN count(*) = count(r.members) THEN sum(r.members)::bigint END
    FROM (SELECT b.segment, hashtidextended(b.ctid, b.xmin::text::bigint) AS version, b.members
          FROM public.patient_flags_by_flag_bitmaps AS b
          WHERE b.tag = ANY (tags) AND b.segment BETWEEN first_segment AND last_segment
          UNION ALL
          SELECT p.id >> 19, ~hashtidextended(p.ctid, p.xmin::text::bigint), NULL
          FROM public.patient_flags_by_flag_pending AS p
          WHERE p.tag = ANY (tags) AND p.id BETWEEN first_segment << 19 AND (last_segment << 19) + 524287) AS r
    GROUP BY 1;
END $$;

-- ANDs (every) or ORs the tags' bitmaps in one segment: rarest first for AND and last for OR,
-- and only until the result is all zeros or all ones.
CREATE FUNCTION public.patient_flags_by_flag_combine(seg bigint, tags text[], every boolean)
RETURNS varbit LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    part record;
    bits varbit;
    result varbit;
BEGIN
    FOR part IN
        SELECT w.tag, coalesce(b.bits, b.sparse_bits) AS bits,
               ARRAY(SELECT DISTINCT p.id FROM public.patient_flags_by_flag_pending AS p WHERE p.tag = w.tag AND p.id BETWEEN seg << 19 AND (seg << 19) + 524287) AS ids
        FROM unnest(tags) AS w (tag)
        LEFT JOIN LATERAL (SELECT * FROM public.patient_flags_by_flag_bitmaps AS b WHERE b.tag = w.tag AND b.segment = seg LIMIT 1) AS b ON true
        ORDER BY coalesce(b.members, 0) * CASE WHEN every THEN 1 ELSE -1 END
    LOOP
        bits := CASE WHEN part.ids = '{}' THEN part.bits ELSE public.patient_flags_by_flag_patch(part.tag, part.bits, part.ids) END;
        IF bits IS NULL AND every THEN
            RETURN NULL;
        END IF;
        CONTINUE WHEN bits IS NULL;
        IF result IS NULL THEN
            result := bits;
            CONTINUE;
        END IF;
        result := CASE WHEN every THEN result & bits ELSE result | bits END;
        EXIT WHEN result = CASE WHEN every THEN B''::bit(524288) ELSE ~B''::bit(524288) END;
    END LOOP;
    RETURN result;
END $$;

-- The bitmap of one segment's ids that have all of all_of and (with either: or) any of any_of,
-- and none of none_of. NULL stands for no ids.
-- pg_catalog.bit(x, n, true) cuts or pads x to n bits. With -1 it just loads x, so that later uses need not.
CREATE FUNCTION public.patient_flags_by_flag_segment(
    seg bigint, all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false)
RETURNS pg_catalog.bit LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result varbit;
    other varbit;
BEGIN
    IF all_of = '{}' THEN
        result := public.patient_flags_by_flag_combine(seg, any_of, false);
    ELSIF any_of IS NULL THEN
        result := public.patient_flags_by_flag_combine(seg, all_of, true);
    ELSIF either AND cardinality(all_of) = 1 THEN
        result := public.patient_flags_by_flag_combine(seg, all_of || any_of, false);
    ELSIF either THEN
        result := pg_catalog.bit(public.patient_flags_by_flag_combine(seg, any_of, false), -1, true);
        IF result IS DISTINCT FROM ~B''::bit(524288) THEN
            other := public.patient_flags_by_flag_combine(seg, all_of, true);
            result := coalesce(result | other, result, other);
        END IF;
    ELSE
        result := pg_catalog.bit(public.patient_flags_by_flag_combine(seg, all_of, true), -1, true);
        IF result <> pg_catalog.bit(B'', length(result), true) THEN
            result := result & pg_catalog.bit(public.patient_flags_by_flag_combine(seg, any_of, false), length(result), true);
        END IF;
    END IF;
    IF none_of <> '{}' THEN
        result := pg_catalog.bit(result, -1, true);
        IF result <> pg_catalog.bit(B'', length(result), true) THEN
            other := public.patient_flags_by_flag_combine(seg, none_of, false);
            result := coalesce(result & ~pg_catalog.bit(other, length(result), true), result);
        END IF;
    END IF;
    RETURN result;
END $$;

-- One process's share of a count: a range of segments, each with the version that was counted.
CREATE FUNCTION public.patient_flags_by_flag_share(
    caller text, first_segment bigint, last_segment bigint,
    all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false)
RETURNS TABLE (segment bigint, version numeric, members bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF caller <> concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(), current_user) THEN
        RAISE 'schemagen_workers must lead to the caller''s own server, database and role';
    END IF;
    RETURN QUERY
    SELECT s.segment, s.version, bit_count(public.patient_flags_by_flag_segment(s.segment, all_of, any_of, none_of, either))
    FROM public.patient_flags_by_flag_survey(all_of || any_of || none_of, first_segment, last_segment) AS s;
END $$;

-- Counts the first range of segments here, and each other one in a worker. It returns what it could get.
-- There are no workers until an operator has run, with each role's own login:
--   CREATE EXTENSION dblink
--   CREATE SERVER schemagen_workers FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host ..., port ..., dbname ...)
--   GRANT USAGE ON FOREIGN SERVER schemagen_workers TO ...
--   CREATE USER MAPPING FOR ... SERVER schemagen_workers OPTIONS (...)
CREATE FUNCTION public.patient_flags_by_flag_spread(
    firsts bigint[], lasts bigint[], all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false)
RETURNS TABLE (segment bigint, version numeric, members bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller text := concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(), current_user);
    -- A connection outlives the call only where it holds no more than the session's own rights.
    keep boolean := current_user = session_user;
    workers text[] := ARRAY(SELECT 'schemagen_worker_' || n FROM generate_series(2, cardinality(firsts)) AS n);
    -- The lock timeout ends a wait behind an ALTER TABLE that is itself waiting for the caller.
    setup text := 'SET lock_timeout = 100; SET idle_session_timeout = 60000; SET application_name = schemagen_worker';
    dblink_schema regnamespace;
    worker text;
    detail text;
BEGIN
    SELECT e.extnamespace INTO dblink_schema FROM pg_extension AS e, pg_user_mappings AS m
    WHERE e.extname = 'dblink' AND m.srvname = 'schemagen_workers' AND m.usename IN (current_user, 'public')
      AND has_server_privilege(m.srvid, 'USAGE');
    IF NOT FOUND OR cardinality(workers) NOT BETWEEN 1 AND current_setting('max_parallel_workers_per_gather')::int
       OR pg_current_xact_id_if_assigned() IS NOT NULL OR current_setting('transaction_isolation') = 'serializable' THEN
        RETURN;
    END IF;
    PERFORM set_config('search_path', format('pg_catalog, %s, pg_temp', dblink_schema), true);
    BEGIN
        FOREACH worker IN ARRAY workers LOOP
            IF keep AND worker = ANY (dblink_get_connections()) THEN
                BEGIN
                    PERFORM dblink_exec(worker, setup);
                    CONTINUE;
                EXCEPTION WHEN OTHERS THEN
                    NULL; -- It has timed out since the last call.
                END;
            END IF;
            PERFORM dblink_disconnect(worker) WHERE worker = ANY (dblink_get_connections());
            PERFORM dblink_connect(worker, 'schemagen_workers'::text);
            PERFORM dblink_exec(worker, setup);
        END LOOP;
        PERFORM dblink_send_query(workers[n - 1], format('SELECT * FROM %s(%L, %L, %L, %L, %L, %L, %L)',
            'public.patient_flags_by_flag_share', caller, firsts[n], lasts[n], all_of, any_of, none_of, either))
        FROM generate_series(2, cardinality(firsts)) AS n;

        RETURN QUERY SELECT * FROM public.patient_flags_by_flag_share(caller, firsts[1], lasts[1], all_of, any_of, none_of, either);

        FOREACH worker IN ARRAY workers LOOP
            -- Before PostgreSQL 17, a wait inside dblink cannot be cancelled.
            WHILE dblink_is_busy(worker) = 1 LOOP
                PERFORM pg_sleep(0.001);
            END LOOP;
            RETURN QUERY SELECT * FROM dblink_get_result(worker) AS r (segment bigint, version numeric, members bigint);
            PERFORM FROM dblink_get_result(worker) AS r (nothing text);
            PERFORM dblink_disconnect(worker) WHERE NOT keep;
        END LOOP;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        PERFORM dblink_cancel_query(w), dblink_disconnect(w) FROM unnest(dblink_get_connections()) AS w WHERE w = ANY (workers);
        IF SQLSTATE = '57014' THEN
            RAISE;
        END IF;
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE WARNING 'counting without workers: %', SQLERRM USING DETAIL = detail;
    END;
END $$;

-- Counts the matching ids in each segment. A worker has a snapshot of its own, so its count
-- is taken only where it saw the caller's version of the segment. The caller counts the rest.
CREATE FUNCTION public.patient_flags_by_flag_counts(
    all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false)
RETURNS TABLE (segment bigint, members bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    tags text[] := all_of || any_of || none_of;
    one_tag boolean := cardinality(tags) = 1 AND (all_of = tags AND any_of IS NULL OR all_of = '{}' AND any_of = tags);
BEGIN
    RETURN QUERY
    WITH mine AS MATERIALIZED (
        SELECT s.*, CASE WHEN one_tag THEN s.stored_members END AS known,
               ntile(1 + current_setting('max_parallel_workers_per_gather')::int) OVER (ORDER BY s.segment) AS share
        FROM public.patient_flags_by_flag_survey(tags) AS s
    ), shares AS (
        SELECT min(m.segment) AS low, max(m.segment) AS high, sum(m.bytes) FILTER (WHERE m.known IS NULL) AS bytes
        FROM mine AS m GROUP BY m.share
    ), counted AS MATERIALIZED (
        SELECT c.*
        FROM (SELECT array_agg(s.low ORDER BY s.low) AS firsts, array_agg(s.high ORDER BY s.low) AS lasts FROM shares AS s
              HAVING sum(s.bytes) >= pg_size_bytes(current_setting('min_parallel_table_scan_size'))) AS r,
             public.patient_flags_by_flag_spread(r.firsts, r.lasts, all_of, any_of, none_of, either) AS c
    )
    SELECT m.segment::bigint,
           CASE WHEN c.segment IS NOT NULL THEN c.members
                WHEN m.known IS NOT NULL THEN m.known
                ELSE bit_count(public.patient_flags_by_flag_segment(m.segment, all_of, any_of, none_of, either)) END
    FROM mine AS m LEFT JOIN counted AS c ON c.segment = m.segment AND c.version = m.version;
END $$;

-- Counts the matching ids.
CREATE FUNCTION public.patient_flags_by_flag_count(
    all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false, matching bigint DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    IF NOT public.patient_flags_by_flag_usable(all_of, any_of, none_of, either, matching) THEN
        RETURN (SELECT count(*) FROM public.patient_flags_by_flag_plain(all_of, any_of, none_of, either, matching));
    END IF;
    RETURN (SELECT coalesce(sum(c.members), 0) FROM public.patient_flags_by_flag_counts(all_of, any_of, none_of, either) AS c);
END $$;

-- Counts the numbers from first_id to last_id that have none of the tags.
CREATE FUNCTION public.patient_flags_by_flag_count_none(none_of text[], first_id bigint, last_id bigint)
RETURNS numeric LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(last_id::numeric - first_id + 1, 0) - coalesce(sum(
        CASE WHEN low > high THEN 0
             WHEN high - low + 1 = 524288 THEN c.members
             ELSE bit_count(substring(public.patient_flags_by_flag_segment(c.segment, any_of => none_of) FROM low::int + 1 FOR (high - low + 1)::int))
        END), 0)
    FROM public.patient_flags_by_flag_counts(any_of => none_of) AS c,
         greatest(first_id - c.segment::numeric * 524288, 0) AS low,
         least(last_id - c.segment::numeric * 524288, 524288 - 1) AS high
$$;

-- The matching ids as one bitmap for each segment.
CREATE FUNCTION public.patient_flags_by_flag_segments(
    all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false)
RETURNS TABLE (segment bigint, bits pg_catalog.bit)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT s.segment::bigint, public.patient_flags_by_flag_segment(s.segment, all_of, any_of, none_of, either)
    FROM public.patient_flags_by_flag_survey(all_of || any_of || none_of) AS s
    ORDER BY 1
$$;

-- Lists the matching ids in ascending order. For the next page, pass the last id as after_id.
CREATE FUNCTION public.patient_flags_by_flag_ids(
    all_of text[] DEFAULT '{}', any_of text[] DEFAULT NULL, none_of text[] DEFAULT '{}', either boolean DEFAULT false, matching bigint DEFAULT NULL,
    after_id bigint DEFAULT NULL, max_ids bigint DEFAULT NULL)
RETURNS SETOF integer LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    seg bigint;
    bits varbit;
    slice varbit;
    listed bigint;
BEGIN
    IF NOT public.patient_flags_by_flag_usable(all_of, any_of, none_of, either, matching) THEN
        RETURN QUERY
        SELECT p FROM public.patient_flags_by_flag_plain(all_of, any_of, none_of, either, matching) AS p
        WHERE after_id IS NULL OR p > after_id ORDER BY p LIMIT max_ids;
        RETURN;
    END IF;
    FOR seg IN
        SELECT s.segment FROM public.patient_flags_by_flag_survey(all_of || any_of || none_of) AS s
        WHERE (s.segment::numeric + 1) * 524288 > coalesce(after_id::numeric, '-Infinity')
        ORDER BY 1
    LOOP
        bits := pg_catalog.bit(public.patient_flags_by_flag_segment(seg, all_of, any_of, none_of, either), -1, true);
        FOR start IN 0 .. coalesce(length(bits), 0) - 1 BY 8192 LOOP
            slice := substring(bits FROM start + 1 FOR 8192);
            CONTINUE WHEN bit_count(slice) = 0 OR seg::numeric * 524288 + start + 8192 <= after_id;
            -- Each id lies one past the run of zeros that follows the id before it.
            RETURN QUERY
            SELECT z.id::integer
            FROM (SELECT seg * 524288 + (start - 1 + sum(length(r.zeros) + 1) OVER (ORDER BY r.n ROWS UNBOUNDED PRECEDING)) AS id
                  FROM unnest(trim_array(string_to_array(slice::text, '1'), 1)) WITH ORDINALITY AS r (zeros, n)) AS z
            WHERE after_id IS NULL OR z.id > after_id
            LIMIT max_ids;
            GET DIAGNOSTICS listed = ROW_COUNT;
            max_ids := max_ids - listed;
            IF max_ids = 0 THEN
                RETURN;
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- These run with the caller's own rights, so they show a role only what it may read anyway.
GRANT EXECUTE ON FUNCTION
    public.patient_flags_by_flag_plain,
    public.patient_flags_by_flag_usable,
    public.patient_flags_by_flag_survey,
    public.patient_flags_by_flag_combine,
    public.patient_flags_by_flag_segment,
    public.patient_flags_by_flag_share,
    public.patient_flags_by_flag_spread,
    public.patient_flags_by_flag_counts,
    public.patient_flags_by_flag_count,
    public.patient_flags_by_flag_count_none,
    public.patient_flags_by_flag_segments,
    public.patient_flags_by_flag_ids
TO PUBLIC;
-- +goose StatementEnd

-- +goose Down
SET LOCAL lock_timeout = '10min';
DROP FUNCTION
    public.patient_flags_by_flag_plain,
    public.patient_flags_by_flag_usable,
    public.patient_flags_by_flag_survey,
    public.patient_flags_by_flag_combine,
    public.patient_flags_by_flag_segment,
    public.patient_flags_by_flag_share,
    public.patient_flags_by_flag_spread,
    public.patient_flags_by_flag_counts,
    public.patient_flags_by_flag_count,
    public.patient_flags_by_flag_count_none,
    public.patient_flags_by_flag_segments,
    public.patient_flags_by_flag_ids;
