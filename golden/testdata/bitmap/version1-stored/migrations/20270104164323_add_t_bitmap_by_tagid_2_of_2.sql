-- Add parallel bitmap functions for public.t_bitmap (tagid)
-- Written by schemagen for finding parallel-bitmap-7d9a472b.
--
-- Serves:   AllOf at workload.sql:3
--           AnyOfInSegment at workload.sql:7
--           BothInOneScan at workload.sql:11
-- Why:      The aggregates read every listed bitmap in full. The functions take rare tags first,
--           stop a segment once its result is settled, and spread segments over workers. bit_and
--           ignores a tag that has no row in a segment, so it overcounts there. The rewrites do
--           the same through skip_missing: leave that argument out for the true answer.
-- Cost:     The functions add nothing to writes. Large counts take up to
--           max_parallel_workers_per_gather more connections, once an operator has set up the
--           dblink server schemagen_workers. Until then they run serially.
-- Rewrite:  To gain, change the query at workload.sql:3 to:
--           SELECT sum(v) FROM (SELECT t_bitmap.bit_count AS v FROM public.t_bitmap_by_tagid_counts(all_of => $1::int[], skip_missing => true) t_bitmap(ofid, bit_count, count)) segments
-- Rewrite:  To gain, change the query at workload.sql:7 to:
--           SELECT bit_count(t_bitmap.bit_or) FROM public.t_bitmap_by_tagid_segment(any_of => $1::int[], seg => COALESCE($2::int, 9223372036854775807)) t_bitmap(bit_or)
--
-- This is part 2 of 2. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '2s';
-- +goose StatementBegin
-- Lists the segments that have a row for some of the tags, without reading a bitmap.
-- Two sessions get the same version only if they see the very same rows.
CREATE FUNCTION public.t_bitmap_by_tagid_survey(
    tags bigint[], first_segment bigint DEFAULT -9223372036854775808, last_segment bigint DEFAULT 9223372036854775807)
RETURNS TABLE (segment bigint, version numeric, bytes bigint, rows_found bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_variable
BEGIN
    -- Answers for public.t_bitmap (tagid, ofid, v).
    -- Once glibc has freed a block of 4 MB, it stops returning each large bitmap's memory to the kernel.
    PERFORM length(B''::bit(32000000));
    IF has_table_privilege('public.t_bitmap'::regclass, 'SELECT') THEN
        RETURN QUERY
        SELECT t.ofid::bigint, sum(hashtidextended(t.ctid, t.xmin::text::bigint)),
               -- A compressed bitmap is more work than its size suggests.
               sum(pg_column_size(t.v)::bigint * CASE WHEN pg_column_compression(t.v) IS NULL THEN 1 ELSE 16 END)::bigint,
               count(*)
        FROM public.t_bitmap AS t
        WHERE t.tagid = ANY (tags) AND coalesce(t.ofid, first_segment) BETWEEN first_segment AND last_segment
        GROUP BY 1;
    ELSE
        -- A grant on single columns does not cover row versions, so this role gets no workers.
        RETURN QUERY
        SELECT t.ofid::bigint, NULL::numeric, NULL::bigint, count(*)
        FROM public.t_bitmap AS t
        WHERE t.tagid = ANY (tags) AND coalesce(t.ofid, first_segment) BETWEEN first_segment AND last_segment
        GROUP BY 1;
    END IF;
END $$;

-- ANDs (every) or ORs the tags' bitmaps in one segment, and stops once the rest cannot change the result.
-- A missing row or a missing tail counts as zeros. With skip_missing, a missing row is left out, as bit_and does.
CREATE FUNCTION public.t_bitmap_by_tagid_combine(seg bigint, tags bigint[], every boolean, skip_missing boolean)
RETURNS varbit LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    part record;
    bits varbit;
    result varbit;
    settled boolean;
BEGIN
    IF every AND NOT skip_missing AND EXISTS (
        SELECT unnest(tags)
        EXCEPT SELECT t.tagid FROM (SELECT t.tagid, t.v FROM public.t_bitmap AS t WHERE t.ofid = seg
              UNION ALL SELECT t.tagid, t.v FROM public.t_bitmap AS t WHERE t.ofid IS NULL AND seg IS NULL) AS t
        WHERE t.tagid = ANY (tags) AND t.v IS NOT NULL
    ) THEN
        RETURN NULL;
    END IF;
    FOR part IN
        SELECT t.v AS bits, count(*) OVER () AS parts,
               CASE WHEN pg_column_compression(t.v) IS NULL THEN (pg_column_size(t.v) - 4) * 8::bigint END AS longest
        FROM (SELECT t.tagid, t.v FROM public.t_bitmap AS t WHERE t.ofid = seg
              UNION ALL SELECT t.tagid, t.v FROM public.t_bitmap AS t WHERE t.ofid IS NULL AND seg IS NULL) AS t
        WHERE t.tagid = ANY (tags) AND t.v IS NOT NULL
        -- A rare tag compresses well, so it comes first for AND and last for OR.
        ORDER BY pg_column_size(t.v) * CASE WHEN every THEN 1 ELSE -1 END
    LOOP
        IF part.parts = 1 THEN
            RETURN part.bits;
        ELSIF result IS NULL OR length(result) = 0 THEN
            result := pg_catalog.bit(part.bits, -1, true);
        ELSIF every THEN
            result := result & pg_catalog.bit(part.bits, length(result), true);
        ELSIF part.longest <= length(result) THEN
            CONTINUE WHEN settled;
            result := result | pg_catalog.bit(part.bits, length(result), true);
        ELSE
            -- This one may be longer, and only reading it tells.
            bits := pg_catalog.bit(part.bits, -1, true);
            result := pg_catalog.bit(result, greatest(length(result), length(bits)), true)
                    | pg_catalog.bit(bits, greatest(length(result), length(bits)), true);
        END IF;
        -- The first bits usually show that a result is neither all zeros nor all ones.
        settled := CASE WHEN every THEN result::bit(1024) = B''::bit(1024) AND NOT result <> pg_catalog.bit(B'', length(result), true)
                        ELSE result::bit(1024) = ~B''::bit(1024) AND bit_count(result) = length(result) END;
        EXIT WHEN every AND settled;
    END LOOP;
    RETURN result;
END $$;

-- The bitmap of one segment's ids that have all of all_of and (with either: or) any of any_of,
-- and none of none_of. NULL stands for no ids.
-- pg_catalog.bit(x, n, true) cuts or pads x to n bits. With -1 it just loads x, so that later uses need not.
CREATE FUNCTION public.t_bitmap_by_tagid_segment(
    seg bigint, all_of bigint[] DEFAULT '{}', any_of bigint[] DEFAULT NULL, none_of bigint[] DEFAULT '{}', either boolean DEFAULT false, skip_missing boolean DEFAULT false)
RETURNS pg_catalog.bit LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result varbit;
    other varbit;
BEGIN
    IF all_of = '{}' THEN
        result := public.t_bitmap_by_tagid_combine(seg, any_of, false, skip_missing);
    ELSIF any_of IS NULL THEN
        result := public.t_bitmap_by_tagid_combine(seg, all_of, true, skip_missing);
    ELSIF either AND cardinality(all_of) = 1 THEN
        result := public.t_bitmap_by_tagid_combine(seg, all_of || any_of, false, skip_missing);
    ELSIF either THEN
        result := pg_catalog.bit(public.t_bitmap_by_tagid_combine(seg, any_of, false, skip_missing), -1, true);
        other := pg_catalog.bit(public.t_bitmap_by_tagid_combine(seg, all_of, true, skip_missing), -1, true);
        result := coalesce(pg_catalog.bit(result, greatest(length(result), length(other)), true)
                         | pg_catalog.bit(other, greatest(length(result), length(other)), true), result, other);
    ELSE
        result := pg_catalog.bit(public.t_bitmap_by_tagid_combine(seg, all_of, true, skip_missing), -1, true);
        IF result <> pg_catalog.bit(B'', length(result), true) THEN
            result := result & pg_catalog.bit(public.t_bitmap_by_tagid_combine(seg, any_of, false, skip_missing), length(result), true);
        END IF;
    END IF;
    IF none_of <> '{}' THEN
        result := pg_catalog.bit(result, -1, true);
        IF result <> pg_catalog.bit(B'', length(result), true) THEN
            other := public.t_bitmap_by_tagid_combine(seg, none_of, false, skip_missing);
            result := coalesce(result & ~pg_catalog.bit(other, length(result), true), result);
        END IF;
    END IF;
    RETURN result;
END $$;

-- One process's share of a count: a range of segments, each with the version that was counted.
CREATE FUNCTION public.t_bitmap_by_tagid_share(
    caller text, first_segment bigint, last_segment bigint,
    all_of bigint[] DEFAULT '{}', any_of bigint[] DEFAULT NULL, none_of bigint[] DEFAULT '{}', either boolean DEFAULT false, skip_missing boolean DEFAULT false)
RETURNS TABLE (segment bigint, version numeric, members bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF caller <> concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(), current_user) THEN
        RAISE 'schemagen_workers must lead to the caller''s own server, database and role';
    END IF;
    RETURN QUERY
    SELECT s.segment, s.version, bit_count(public.t_bitmap_by_tagid_segment(s.segment, all_of, any_of, none_of, either, skip_missing))
    FROM public.t_bitmap_by_tagid_survey(all_of || any_of || none_of, first_segment, last_segment) AS s;
END $$;

-- Counts the first range of segments here, and each other one in a worker. It returns what it could get.
-- There are no workers until an operator has run, with each role's own login:
--   CREATE EXTENSION dblink
--   CREATE SERVER schemagen_workers FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host ..., port ..., dbname ...)
--   GRANT USAGE ON FOREIGN SERVER schemagen_workers TO ...
--   CREATE USER MAPPING FOR ... SERVER schemagen_workers OPTIONS (...)
CREATE FUNCTION public.t_bitmap_by_tagid_spread(
    firsts bigint[], lasts bigint[], all_of bigint[] DEFAULT '{}', any_of bigint[] DEFAULT NULL, none_of bigint[] DEFAULT '{}', either boolean DEFAULT false, skip_missing boolean DEFAULT false)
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
        PERFORM dblink_send_query(workers[n - 1], format('SELECT * FROM %s(%L, %L, %L, %L, %L, %L, %L, %L)',
            'public.t_bitmap_by_tagid_share', caller, firsts[n], lasts[n], all_of, any_of, none_of, either, skip_missing))
        FROM generate_series(2, cardinality(firsts)) AS n;

        RETURN QUERY SELECT * FROM public.t_bitmap_by_tagid_share(caller, firsts[1], lasts[1], all_of, any_of, none_of, either, skip_missing);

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
CREATE FUNCTION public.t_bitmap_by_tagid_counts(
    all_of bigint[] DEFAULT '{}', any_of bigint[] DEFAULT NULL, none_of bigint[] DEFAULT '{}', either boolean DEFAULT false, skip_missing boolean DEFAULT false)
RETURNS TABLE (segment integer, members bigint, rows_found bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    tags bigint[] := all_of || any_of || none_of;
BEGIN
    RETURN QUERY
    WITH mine AS MATERIALIZED (
        SELECT s.*, ntile(1 + current_setting('max_parallel_workers_per_gather')::int) OVER (ORDER BY s.segment) AS share
        FROM public.t_bitmap_by_tagid_survey(tags) AS s
    ), shares AS (
        SELECT min(m.segment) AS low, max(m.segment) AS high, sum(m.bytes) AS bytes
        FROM mine AS m WHERE m.segment IS NOT NULL GROUP BY m.share
    ), counted AS MATERIALIZED (
        SELECT c.*
        FROM (SELECT array_agg(s.low ORDER BY s.low) AS firsts, array_agg(s.high ORDER BY s.low) AS lasts FROM shares AS s
              HAVING sum(s.bytes) >= pg_size_bytes(current_setting('min_parallel_table_scan_size'))) AS r,
             public.t_bitmap_by_tagid_spread(r.firsts, r.lasts, all_of, any_of, none_of, either, skip_missing) AS c
    )
    SELECT m.segment::integer,
           CASE WHEN c.segment IS NOT NULL THEN c.members
                ELSE bit_count(public.t_bitmap_by_tagid_segment(m.segment, all_of, any_of, none_of, either, skip_missing)) END,
           m.rows_found
    FROM mine AS m LEFT JOIN counted AS c ON c.segment = m.segment AND c.version = m.version;
END $$;

-- Counts the matching ids.
CREATE FUNCTION public.t_bitmap_by_tagid_count(
    all_of bigint[] DEFAULT '{}', any_of bigint[] DEFAULT NULL, none_of bigint[] DEFAULT '{}', either boolean DEFAULT false, skip_missing boolean DEFAULT false)
RETURNS bigint LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT coalesce(sum(c.members), 0) FROM public.t_bitmap_by_tagid_counts(all_of, any_of, none_of, either, skip_missing) AS c WHERE c.segment IS NOT NULL);
END $$;

-- Counts the numbers from first_id to last_id that have none of the tags.
CREATE FUNCTION public.t_bitmap_by_tagid_count_none(none_of bigint[], first_id bigint, last_id bigint, segment_bits integer)
RETURNS numeric LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(last_id::numeric - first_id + 1, 0) - coalesce(sum(
        CASE WHEN low > high THEN 0
             WHEN high - low + 1 = segment_bits THEN c.members
             ELSE bit_count(substring(public.t_bitmap_by_tagid_segment(c.segment, any_of => none_of) FROM low::int + 1 FOR (high - low + 1)::int))
        END), 0)
    FROM public.t_bitmap_by_tagid_counts(any_of => none_of) AS c,
         greatest(first_id - c.segment::numeric * segment_bits, 0) AS low,
         least(last_id - c.segment::numeric * segment_bits, segment_bits - 1) AS high
    WHERE c.segment IS NOT NULL
$$;

-- The matching ids as one bitmap for each segment.
CREATE FUNCTION public.t_bitmap_by_tagid_segments(
    all_of bigint[] DEFAULT '{}', any_of bigint[] DEFAULT NULL, none_of bigint[] DEFAULT '{}', either boolean DEFAULT false, skip_missing boolean DEFAULT false)
RETURNS TABLE (segment integer, bits pg_catalog.bit, rows_found bigint)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT s.segment::integer, public.t_bitmap_by_tagid_segment(s.segment, all_of, any_of, none_of, either, skip_missing), s.rows_found
    FROM public.t_bitmap_by_tagid_survey(all_of || any_of || none_of) AS s
    ORDER BY 1
$$;

-- Lists the matching ids in ascending order. For the next page, pass the last id as after_id.
CREATE FUNCTION public.t_bitmap_by_tagid_ids(
    segment_bits integer, all_of bigint[] DEFAULT '{}', any_of bigint[] DEFAULT NULL, none_of bigint[] DEFAULT '{}', either boolean DEFAULT false, skip_missing boolean DEFAULT false,
    after_id bigint DEFAULT NULL, max_ids bigint DEFAULT NULL)
RETURNS SETOF bigint LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    seg bigint;
    bits varbit;
    slice varbit;
    listed bigint;
BEGIN
    FOR seg IN
        SELECT s.segment FROM public.t_bitmap_by_tagid_survey(all_of || any_of || none_of) AS s
        WHERE (s.segment::numeric + 1) * segment_bits > coalesce(after_id::numeric, '-Infinity')
        ORDER BY 1
    LOOP
        bits := pg_catalog.bit(public.t_bitmap_by_tagid_segment(seg, all_of, any_of, none_of, either, skip_missing), -1, true);
        IF length(bits) > segment_bits THEN
            RAISE 'segment % has % bits, which is more than segment_bits', seg, length(bits);
        END IF;
        FOR start IN 0 .. coalesce(length(bits), 0) - 1 BY 8192 LOOP
            slice := substring(bits FROM start + 1 FOR 8192);
            CONTINUE WHEN bit_count(slice) = 0 OR seg::numeric * segment_bits + start + 8192 <= after_id;
            -- Each id lies one past the run of zeros that follows the id before it.
            RETURN QUERY
            SELECT z.id::bigint
            FROM (SELECT seg * segment_bits + (start - 1 + sum(length(r.zeros) + 1) OVER (ORDER BY r.n ROWS UNBOUNDED PRECEDING)) AS id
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
    public.t_bitmap_by_tagid_survey,
    public.t_bitmap_by_tagid_combine,
    public.t_bitmap_by_tagid_segment,
    public.t_bitmap_by_tagid_share,
    public.t_bitmap_by_tagid_spread,
    public.t_bitmap_by_tagid_counts,
    public.t_bitmap_by_tagid_count,
    public.t_bitmap_by_tagid_count_none,
    public.t_bitmap_by_tagid_segments,
    public.t_bitmap_by_tagid_ids
TO PUBLIC;
-- +goose StatementEnd

-- +goose Down
SET LOCAL lock_timeout = '2s';
DROP FUNCTION
    public.t_bitmap_by_tagid_survey,
    public.t_bitmap_by_tagid_combine,
    public.t_bitmap_by_tagid_segment,
    public.t_bitmap_by_tagid_share,
    public.t_bitmap_by_tagid_spread,
    public.t_bitmap_by_tagid_counts,
    public.t_bitmap_by_tagid_count,
    public.t_bitmap_by_tagid_count_none,
    public.t_bitmap_by_tagid_segments,
    public.t_bitmap_by_tagid_ids;
