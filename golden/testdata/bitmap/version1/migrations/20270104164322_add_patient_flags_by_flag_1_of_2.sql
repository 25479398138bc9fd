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
-- This is part 1 of 2. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '2s';
-- +goose StatementBegin
-- Bit n of a segment stands for the id segment * 524288 + n. Reading a bitmap is faster than
-- decompressing it, so only those with few members go into the compressed column.
CREATE TABLE public.patient_flags_by_flag_bitmaps (
    tag varchar NOT NULL,
    segment bigint NOT NULL,
    members bigint NOT NULL,
    bits varbit,
    sparse_bits varbit,
    PRIMARY KEY (tag, segment)
) WITH (vacuum_truncate = false);
ALTER TABLE public.patient_flags_by_flag_bitmaps ALTER COLUMN bits SET STORAGE EXTERNAL;

-- Ids whose bit may be wrong, and which readers look up in the source instead: recent changes,
-- and tags with under 32 ids in a segment. It has no key, so that writers never wait for each other.
CREATE TABLE public.patient_flags_by_flag_pending (
    tag varchar,
    id bigint
) WITH (vacuum_truncate = false, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX ON public.patient_flags_by_flag_pending (tag, id);
ALTER TABLE public.patient_flags_by_flag_pending REPLICA IDENTITY FULL;

-- Sets the bits of some ids to what the source says.
CREATE FUNCTION public.patient_flags_by_flag_patch(wanted text, bits varbit, ids bigint[])
RETURNS varbit LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    change record;
BEGIN
    bits := coalesce(bits, B''::bit(524288));
    FOR change IN
        SELECT (i.id & 524287)::int AS place,
               EXISTS (SELECT FROM public.patient_flags AS t
                       WHERE t.patient_id = i.id AND wanted = t.flag OFFSET 0)::int AS held
        FROM unnest(ids) AS i (id)
    LOOP
        bits := set_bit(bits, change.place, change.held);
    END LOOP;
    RETURN bits;
END $$;

-- Moves pending ids into their bitmaps, where a bitmap has at least fewest, and up to most at a time.
-- Folding is only ever a speed-up, so it is skipped wherever it could make the caller wait or fail.
CREATE FUNCTION public.patient_flags_by_flag_fold(tags text[], segments bigint[], fewest bigint, most bigint)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    wanted text;
    seg bigint;
    ids bigint[];
    patched varbit;
BEGIN
    IF current_setting('transaction_isolation') = 'serializable' THEN
        RETURN;
    END IF;
    FOR n IN 1 .. coalesce(cardinality(tags), 0) LOOP
        wanted := tags[n];
        seg := segments[n];
        ids := ARRAY(SELECT p.id FROM public.patient_flags_by_flag_pending AS p WHERE p.tag = wanted AND p.id BETWEEN seg << 19 AND (seg << 19) + 524287 ORDER BY 1 LIMIT most);
        CONTINUE WHEN cardinality(ids) < fewest;
        -- A snapshot from before the triggers has missed changes that no one noted.
        EXIT WHEN NOT EXISTS (SELECT FROM pg_class AS c WHERE c.oid = 'public.patient_flags_by_flag_bitmaps'::regclass)
            OR row_security_active('public.patient_flags'::regclass)
            OR NOT pg_try_advisory_xact_lock('public.patient_flags_by_flag_bitmaps'::regclass::oid::int, 0);
        WITH gone AS (DELETE FROM public.patient_flags_by_flag_pending AS p WHERE p.tag = wanted AND p.id BETWEEN ids[1] AND ids[cardinality(ids)] RETURNING p.id)
        SELECT array_agg(DISTINCT gone.id) INTO ids FROM gone;
        DELETE FROM public.patient_flags_by_flag_bitmaps AS b WHERE b.tag = wanted AND b.segment = seg RETURNING coalesce(b.bits, b.sparse_bits) INTO patched;
        patched := public.patient_flags_by_flag_patch(wanted, patched, ids);
        INSERT INTO public.patient_flags_by_flag_bitmaps
        SELECT wanted, seg, s.members, CASE WHEN s.members >= 2048 THEN s.bits END, CASE WHEN s.members < 2048 THEN s.bits END
        FROM (SELECT patched AS bits, bit_count(patched) AS members OFFSET 0) AS s
        -- Under REPEATABLE READ, a row that came after the snapshot makes this a serialization failure.
        -- So even an empty bitmap is written.
        ON CONFLICT DO NOTHING;
    END LOOP;
EXCEPTION WHEN serialization_failure THEN
    NULL; -- Someone else has folded since this transaction's snapshot.
END $$;

-- Notes each changed id as pending, and folds the bitmaps that have gathered 32.
CREATE FUNCTION public.patient_flags_by_flag_track()
RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    touched record;
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        TRUNCATE public.patient_flags_by_flag_bitmaps, public.patient_flags_by_flag_pending;
        RETURN NULL;
    ELSIF TG_LEVEL = 'ROW' THEN
        INSERT INTO public.patient_flags_by_flag_pending
        SELECT r.tag, r.id::bigint FROM (SELECT OLD.flag, OLD.patient_id UNION SELECT NEW.flag, NEW.patient_id) AS r (tag, id)
        WHERE octet_length(r.tag) <= 2000;
        RETURN NULL;
    ELSIF TG_OP = 'INSERT' THEN
        WITH noted AS (
            INSERT INTO public.patient_flags_by_flag_pending
            SELECT r.tag, r.id::bigint FROM (SELECT t.flag, t.patient_id FROM new_rows AS t) AS r (tag, id)
            WHERE octet_length(r.tag) <= 2000
            RETURNING *)
        SELECT array_agg(g.tag) AS tags, array_agg(g.segment) AS segments, max(g.ids) AS most INTO touched
        FROM (SELECT n.tag, n.id >> 19 AS segment, count(*) AS ids FROM noted AS n GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 50000) AS g;
    ELSIF TG_OP = 'DELETE' THEN
        WITH noted AS (
            INSERT INTO public.patient_flags_by_flag_pending
            SELECT r.tag, r.id::bigint FROM (SELECT t.flag, t.patient_id FROM old_rows AS t) AS r (tag, id)
            WHERE octet_length(r.tag) <= 2000
            RETURNING *)
        SELECT array_agg(g.tag) AS tags, array_agg(g.segment) AS segments, max(g.ids) AS most INTO touched
        FROM (SELECT n.tag, n.id >> 19 AS segment, count(*) AS ids FROM noted AS n GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 50000) AS g;
    ELSE
        WITH changed AS (
            SELECT c.tag, c.id, sum(c.sign) AS sign
            FROM (SELECT t.flag, t.patient_id, -1 FROM old_rows AS t UNION ALL SELECT t.flag, t.patient_id, 1 FROM new_rows AS t) AS c (tag, id, sign)
            GROUP BY 1, 2 HAVING sum(c.sign) <> 0
        ), noted AS (
            INSERT INTO public.patient_flags_by_flag_pending
            SELECT r.tag, r.id::bigint FROM (TABLE changed) AS r (tag, id)
            WHERE octet_length(r.tag) <= 2000
            RETURNING *)
        SELECT array_agg(g.tag) AS tags, array_agg(g.segment) AS segments, max(g.ids) AS most INTO touched
        FROM (SELECT n.tag, n.id >> 19 AS segment, count(*) AS ids FROM noted AS n GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 50000) AS g;
    END IF;
    IF touched.tags IS NOT NULL THEN
        -- The limit keeps a small write from inheriting a large backlog.
        PERFORM public.patient_flags_by_flag_fold(touched.tags, touched.segments, 32, touched.most + 1024);
    END IF;
    RETURN NULL;
END $$;

-- Folds everything that writers have left. Only SERIALIZABLE writers and replication never fold for themselves.
CREATE FUNCTION public.patient_flags_by_flag_compact() RETURNS void LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT FROM public.patient_flags WHERE false;
    SELECT public.patient_flags_by_flag_fold(array_agg(g.tag), array_agg(g.segment), 1, NULL)
    FROM (SELECT p.tag, p.id >> 19 AS segment, count(*) AS ids FROM public.patient_flags_by_flag_pending AS p GROUP BY 1, 2) AS g
    WHERE g.ids >= 32 OR EXISTS (SELECT FROM public.patient_flags_by_flag_bitmaps AS b WHERE b.tag = g.tag AND b.segment = g.segment);
$$;

-- Builds every bitmap anew from the source, while writers go on.
CREATE FUNCTION public.patient_flags_by_flag_rebuild() RETURNS void LANGUAGE sql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
    SELECT FROM public.patient_flags WHERE false;
    SELECT pg_advisory_xact_lock('public.patient_flags_by_flag_bitmaps'::regclass::oid::int, 0);
    DELETE FROM public.patient_flags_by_flag_pending;
    DELETE FROM public.patient_flags_by_flag_bitmaps;
    WITH pairs (tag, id) AS (
        SELECT r.tag, r.id::bigint FROM (SELECT t.flag, t.patient_id FROM public.patient_flags AS t) AS r (tag, id)
        WHERE octet_length(r.tag) <= 2000
    ), words AS (
        SELECT tag, id >> 19 AS segment, (id & 524287) / 64 AS n, bit_or(1::bigint << (63 - (id & 63))::int) AS word
        FROM pairs GROUP BY 1, 2, 3
    ), spaced AS (
        SELECT *, n - lag(n, 1, -1::bigint) OVER (PARTITION BY tag, segment ORDER BY n) AS distance FROM words
    )
    INSERT INTO public.patient_flags_by_flag_bitmaps
    SELECT s.tag, s.segment, s.members, CASE WHEN s.members >= 2048 THEN s.bits END, CASE WHEN s.members < 2048 THEN s.bits END
    FROM (SELECT tag, segment, sum(bit_count(word::bit(64))) AS members,
                 ('x' || string_agg(lpad(to_hex(word), 16 * distance::int, '0'), '' ORDER BY n))::bit(524288) AS bits
          FROM spaced GROUP BY 1, 2) AS s
    WHERE s.members >= 32;
    INSERT INTO public.patient_flags_by_flag_pending
    SELECT * FROM (
        SELECT r.tag, r.id::bigint FROM (SELECT t.flag, t.patient_id FROM public.patient_flags AS t) AS r (tag, id)
        WHERE octet_length(r.tag) <= 2000
    ) AS p (tag, id)
    WHERE NOT EXISTS (SELECT FROM public.patient_flags_by_flag_bitmaps AS b WHERE b.tag = p.tag AND b.segment = p.id >> 19);
$$;

-- Gives the new tables the source's owner, and lets exactly those roles read them that may read
-- both of its columns. Run it again after the source's grants change.
CREATE FUNCTION public.patient_flags_by_flag_copy_rights() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source pg_class := (SELECT c FROM pg_class AS c WHERE c.oid = 'public.patient_flags'::regclass);
    tables text := 'public.patient_flags_by_flag_bitmaps, public.patient_flags_by_flag_pending';
    track text := 'public.patient_flags_by_flag_track';
    grantee text;
BEGIN
    EXECUTE format('ALTER TABLE %s OWNER TO %s', 'public.patient_flags_by_flag_bitmaps', source.relowner::regrole);
    EXECUTE format('ALTER TABLE %s OWNER TO %s', 'public.patient_flags_by_flag_pending', source.relowner::regrole);
    EXECUTE format('ALTER FUNCTION %s OWNER TO %s', track, source.relowner::regrole);
    -- Default privileges may have granted them to anyone.
    FOR grantee IN
        SELECT 'PUBLIC'
        UNION SELECT a.grantee::regrole::text
        FROM (SELECT c.relacl FROM pg_class AS c WHERE c.relnamespace = source.relnamespace
              UNION SELECT f.proacl FROM pg_proc AS f WHERE f.pronamespace = source.relnamespace) AS o (acl), aclexplode(o.acl) AS a
        WHERE a.grantee NOT IN (0, source.relowner)
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s; REVOKE ALL ON FUNCTION %s FROM %2$s', tables, grantee, track);
    END LOOP;
    FOR grantee IN
        SELECT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
        FROM pg_attribute AS c, aclexplode(nullif(source.relacl || c.attacl, '{}')) AS a
        WHERE c.attrelid = source.oid AND c.attname IN ('flag', 'patient_id') AND a.privilege_type = 'SELECT'
        GROUP BY a.grantee HAVING count(DISTINCT c.attname) = 2
    LOOP
        EXECUTE format('GRANT SELECT ON %s TO %s', tables, grantee);
    END LOOP;
END $$;

-- These run with the caller's own rights, so they show a role only what it may read anyway.
GRANT EXECUTE ON FUNCTION
    public.patient_flags_by_flag_patch,
    public.patient_flags_by_flag_fold
TO PUBLIC;
REVOKE ALL ON FUNCTION public.patient_flags_by_flag_track() FROM PUBLIC;
SELECT public.patient_flags_by_flag_copy_rights();

DO $$
BEGIN
  LOCK TABLE public.patient_flags IN SHARE UPDATE EXCLUSIVE MODE; -- waits out vacuum, and blocks no reader or writer
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    LOCK TABLE public.patient_flags IN SHARE ROW EXCLUSIVE MODE;
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
CREATE TRIGGER patient_flags_by_flag_insert AFTER INSERT ON public.patient_flags
    REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION public.patient_flags_by_flag_track();
CREATE TRIGGER patient_flags_by_flag_update AFTER UPDATE ON public.patient_flags
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION public.patient_flags_by_flag_track();
CREATE TRIGGER patient_flags_by_flag_delete AFTER DELETE ON public.patient_flags
    REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION public.patient_flags_by_flag_track();
CREATE TRIGGER patient_flags_by_flag_truncate AFTER TRUNCATE ON public.patient_flags
    EXECUTE FUNCTION public.patient_flags_by_flag_track();
-- Logical replication fires only row triggers.
CREATE TRIGGER patient_flags_by_flag_replica AFTER INSERT OR DELETE OR UPDATE ON public.patient_flags
    FOR EACH ROW EXECUTE FUNCTION public.patient_flags_by_flag_track();
ALTER TABLE public.patient_flags
    ENABLE REPLICA TRIGGER patient_flags_by_flag_replica,
    ENABLE ALWAYS TRIGGER patient_flags_by_flag_truncate;
-- +goose StatementEnd

-- +goose Down
SET LOCAL lock_timeout = '2s';
-- +goose StatementBegin
LOCK TABLE public.patient_flags, public.patient_flags_by_flag_bitmaps, public.patient_flags_by_flag_pending IN SHARE UPDATE EXCLUSIVE MODE;
DO $$
BEGIN
  LOCK TABLE public.patient_flags IN SHARE UPDATE EXCLUSIVE MODE; -- waits out vacuum, and blocks no reader or writer
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    LOCK TABLE public.patient_flags;
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
DROP TRIGGER patient_flags_by_flag_insert ON public.patient_flags;
DROP TRIGGER patient_flags_by_flag_update ON public.patient_flags;
DROP TRIGGER patient_flags_by_flag_delete ON public.patient_flags;
DROP TRIGGER patient_flags_by_flag_truncate ON public.patient_flags;
DROP TRIGGER patient_flags_by_flag_replica ON public.patient_flags;
DROP FUNCTION
    public.patient_flags_by_flag_patch,
    public.patient_flags_by_flag_fold,
    public.patient_flags_by_flag_compact,
    public.patient_flags_by_flag_rebuild,
    public.patient_flags_by_flag_copy_rights,
    public.patient_flags_by_flag_track;
DROP TABLE public.patient_flags_by_flag_bitmaps, public.patient_flags_by_flag_pending;
-- +goose StatementEnd
