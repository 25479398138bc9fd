-- Keep the latest ts of each truck_id in readings_latest
-- Written by schemagen for finding last-reading-ee1be19b.
--
-- Serves:   workload.sql:2 (1000 calls)
-- Why:      These queries search the readings for each entity's latest row. Rewritten, they read
--           those rows alone.
-- Cost:     Each write also appends a mark, and some commits fold the marks into the stored rows.
--           Single-row inserts cost about as much as under a row trigger, and large batches far
--           less. Copied columns cannot be dropped or retyped, and must not be renamed, while the
--           view exists.
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT truck_id, ts, milage FROM public.readings_latest readings ORDER BY truck_id
--
-- This is part 1 of 2. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '2s';
-- +goose StatementBegin
-- A stored row is exact unless its entity is marked. Writers only append marks, so they cannot
-- wait for each other. The view looks marked entities up in the table itself. Now and then a
-- committing writer folds the marks into the stored rows. Only part 4 locks out writers, briefly.

-- 1. Storage: each entity's latest rows, the marks, and how far folding has come.
CREATE TABLE public.readings_latest_rows (
  truck_id integer,
  ts timestamp with time zone,
  milage integer,
  CONSTRAINT readings_latest_rows_pkey PRIMARY KEY (truck_id)
) WITH (fillfactor = 45); -- leaves room to update every row in place

CREATE TABLE public.readings_latest_marks (
  truck_id integer,
  ts timestamptz,
  xact xid8 DEFAULT pg_current_xact_id()
) WITH (vacuum_truncate = false); -- truncating would lock writers out
CREATE INDEX readings_latest_marks_idx ON public.readings_latest_marks (xact);

CREATE TABLE public.readings_latest_state (
  single boolean DEFAULT true CONSTRAINT readings_latest_state_pkey PRIMARY KEY,
  folder xid8,    -- the transaction that folded last
  horizon xid8,   -- marks are gone if their transaction is older than this
  running xid8[], -- and is not one of these
  layout text,    -- a fingerprint of the table's partitions, files and triggers
  resume public.readings_latest_marks -- this entity and all after it are still to be read
);

CREATE TABLE public.readings_latest_requests (); -- a row here asks for a fold at commit
ALTER TABLE public.readings_latest_marks REPLICA IDENTITY FULL; -- or a publication would forbid deletes
ALTER TABLE public.readings_latest_requests REPLICA IDENTITY FULL;

-- 2. Reading. These functions run with the reader's own rights.

-- How far folding has come. TRUNCATE, a change of partitions or a spell with the triggers off
-- leaves no marks. It changes the layout, and then all entities are read anew.
CREATE FUNCTION public.readings_latest_progress() RETURNS public.readings_latest_state
LANGUAGE plpgsql STABLE AS $$
DECLARE
  progress public.readings_latest_state;
  shape text;
BEGIN
  WITH RECURSIVE tree (id, attached) AS (
    SELECT oid, NULL::xid FROM pg_class WHERE oid = 'public.readings'::regclass AND NOT relispartition
    UNION ALL SELECT inhrelid, i.xmin FROM tree JOIN pg_inherits i ON inhparent = id)
  SELECT md5(string_agg(concat_ws(' ', attached, relfilenode, versions), ' ' ORDER BY id)) INTO shape
  FROM tree, LATERAL (SELECT relfilenode, relkind, relispartition, relrowsecurity FROM pg_class WHERE oid = id LIMIT 1) c, LATERAL (
    SELECT sum(xmin::text::bigint) AS versions, string_agg(tgenabled::text, '' ORDER BY tgenabled) AS firing
    FROM pg_trigger WHERE tgrelid = id AND tgfoid IN ('public.readings_latest_mark'::regproc, 'public.readings_latest_mark_row'::regproc)) t
  -- Nothing stored is trusted unless each part has the row trigger (Always or Replica) and five statement
  -- triggers (On), or is a partition with the row trigger alone.
  HAVING every((firing IN ('AOOOOO', 'OOOOOR') OR firing = 'A' AND relispartition) IS TRUE AND relkind <> 'f' AND NOT relrowsecurity);

  SELECT * INTO progress FROM public.readings_latest_state WHERE layout = shape;
  IF NOT FOUND THEN
    progress.layout := shape;
    progress.horizon := '0';
    progress.resume := (
      SELECT ROW(e.*, NULL, NULL)::public.readings_latest_marks
      FROM (SELECT r.truck_id FROM public.readings r UNION ALL SELECT l.truck_id FROM public.readings_latest_rows l) e
      ORDER BY e.truck_id LIMIT 1);
  END IF;
  RETURN progress;
END
$$;

-- The entities from one onwards, at one index probe each.
CREATE FUNCTION public.readings_latest_walk(public.readings_latest_marks) RETURNS SETOF public.readings_latest_marks
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE walk AS (
    SELECT $1.truck_id
    UNION ALL SELECT n.* FROM walk w, LATERAL (
      SELECT * FROM (SELECT r.truck_id FROM public.readings r UNION ALL SELECT l.truck_id FROM public.readings_latest_rows l) e
      WHERE e.truck_id > w.truck_id ORDER BY e.truck_id LIMIT 1) n)
  SELECT *, NULL::timestamptz, NULL::xid8 FROM walk
$$;

-- The entities whose stored rows cannot be trusted. Given false, it may leave out those that have none.
CREATE FUNCTION public.readings_latest_stale(boolean) RETURNS SETOF public.readings_latest_marks
LANGUAGE plpgsql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  progress public.readings_latest_state := public.readings_latest_progress();
BEGIN
  RETURN QUERY SELECT * FROM public.readings_latest_marks m
    WHERE (m.xact >= progress.horizon OR m.xact = ANY (progress.running)) AND m.truck_id IS NOT NULL;
  IF $1 AND NOT progress.resume IS NULL THEN
    RETURN QUERY SELECT * FROM public.readings_latest_walk(progress.resume);
  ELSIF NOT progress.resume IS NULL THEN
    RETURN QUERY SELECT l.truck_id, NULL::timestamptz, NULL::xid8 FROM public.readings_latest_rows l WHERE l.truck_id >= (progress.resume).truck_id;
  END IF;
END
$$;

-- The latest rows of some entities, from the table itself.
CREATE FUNCTION public.readings_latest_probe(public.readings_latest_marks[]) RETURNS SETOF public.readings_latest_rows
LANGUAGE plpgsql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp SET enable_bitmapscan = off
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  IF cardinality($1) > 0 THEN
    -- A first look, back to the marked time only, skips older index entries and partitions.
    RETURN QUERY SELECT n.*
    FROM (SELECT m.truck_id, max(m.ts) AS ts FROM unnest($1) m GROUP BY m.truck_id) m, LATERAL (
      (SELECT r.truck_id, r.ts, r.milage FROM public.readings r
        WHERE r.truck_id = m.truck_id AND r.ts >= m.ts ORDER BY r.ts DESC LIMIT 1)
      UNION ALL (SELECT r.truck_id, r.ts, r.milage FROM public.readings r
        WHERE r.truck_id = m.truck_id ORDER BY r.ts DESC LIMIT 1) LIMIT 1) n;
  END IF;
END
$$;

CREATE VIEW public.readings_latest AS
SELECT truck_id, ts, milage FROM (
  SELECT *, false AS fresh FROM public.readings_latest_rows
  UNION ALL SELECT *, true FROM public.readings_latest_probe(ARRAY(SELECT public.readings_latest_stale(true)))
) AS latest
WHERE fresh OR latest.truck_id NOT IN (SELECT truck_id FROM public.readings_latest_stale(false));
COMMENT ON VIEW public.readings_latest IS 'schemagen: the latest ts of each truck_id in public.readings';

-- With this view in place, the server refuses to drop or retype a column that the functions read.
CREATE VIEW public.readings_latest_columns AS SELECT truck_id, ts, milage FROM public.readings WHERE false;

-- 3. Writing: mark() runs for each statement, and asks commit() to call fold().

-- Brings a batch of stale entities up to date, and tells whether more may be waiting.
CREATE FUNCTION public.readings_latest_fold() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
  budget bigint := 10000 + 10 * pg_stat_get_xact_tuples_inserted('public.readings_latest_marks'::regclass);
  progress public.readings_latest_state;
  seen pg_snapshot;
  due public.readings_latest_marks[];
  ahead public.readings_latest_marks[];
BEGIN
  PERFORM pg_advisory_xact_lock('public.readings_latest_state'::regclass::integer, 0);
  progress := public.readings_latest_progress();
  seen := pg_current_snapshot();
  -- Take the marks. If none is left behind, later readers can skip all that this snapshot saw.
  WITH taken AS (
    DELETE FROM public.readings_latest_marks WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM public.readings_latest_marks m WHERE (m.xact >= progress.horizon OR m.xact = ANY (progress.running)) LIMIT budget))
    RETURNING *)
  SELECT ARRAY(SELECT taken.*::public.readings_latest_marks FROM taken) INTO due;
  IF cardinality(due) < budget THEN
    progress.horizon := pg_snapshot_xmax(seen);
    progress.running := ARRAY(SELECT pg_snapshot_xip(seen));
  END IF;
  IF progress.layout IS NOT NULL AND NOT progress.resume IS NULL THEN -- a backfill is under way
    ahead := ARRAY(SELECT w.*::public.readings_latest_marks FROM public.readings_latest_walk(progress.resume) w LIMIT 500);
    progress.resume := ahead[500];
    due := due || ahead;
  END IF;

  -- Under a snapshot older than the last fold, this raises serialization_failure.
  INSERT INTO public.readings_latest_state
  VALUES (true, pg_current_xact_id(), progress.horizon, progress.running || pg_current_xact_id(), progress.layout, progress.resume)
  ON CONFLICT (single) DO UPDATE SET (folder, horizon, running, layout, resume) =
    (excluded.folder, excluded.horizon, excluded.running, excluded.layout, excluded.resume);
  DELETE FROM public.readings_latest_requests;

  -- Store the latest rows of these entities, and remove those that are gone.
  WITH kept AS (
    INSERT INTO public.readings_latest_rows AS l SELECT * FROM public.readings_latest_probe(due)
    ON CONFLICT ON CONSTRAINT readings_latest_rows_pkey DO UPDATE SET (truck_id, ts, milage) = (excluded.truck_id, excluded.ts, excluded.milage)
    RETURNING l.truck_id)
  DELETE FROM public.readings_latest_rows l
  WHERE l.truck_id IN (SELECT m.truck_id FROM unnest(due) m EXCEPT SELECT * FROM kept);
  RETURN cardinality(due) >= 500;
END
$$;

-- Folds at commit, unless that could hold up or fail a transaction.
CREATE FUNCTION public.readings_latest_commit() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '20ms' AS $$
DECLARE
  deadline timestamptz;
BEGIN
  -- A fold reads, so it could close a cycle with serializable transactions that read more than foreign keys.
  IF current_setting('transaction_isolation') = 'serializable' AND EXISTS (
    SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE datname = current_database() AND mode = 'SIReadLock' AND pid IS DISTINCT FROM pg_backend_pid() AND relation NOT IN (
      SELECT unnest(ARRAY[confrelid, conindid]) FROM pg_constraint WHERE conrelid = 'public.readings'::regclass AND contype = 'f'))
  THEN
    RETURN NULL;
  END IF;
  IF pg_try_advisory_xact_lock('public.readings_latest_state'::regclass::integer, 0) THEN
    PERFORM FROM public.readings_latest_state WHERE folder = pg_current_xact_id();
    WHILE NOT FOUND AND public.readings_latest_fold() LOOP
      deadline := coalesce(deadline, clock_timestamp() + interval '50ms');
      EXIT WHEN clock_timestamp() > deadline;
    END LOOP;
  END IF;
  RETURN NULL;
EXCEPTION
  WHEN serialization_failure OR lock_not_available THEN RETURN NULL;
  WHEN OTHERS THEN RAISE WARNING 'marks were left for a later fold: %', SQLERRM; RETURN NULL;
END
$$;
CREATE CONSTRAINT TRIGGER readings_latest_commit AFTER INSERT ON public.readings_latest_requests
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.readings_latest_commit();
ALTER TABLE public.readings_latest_requests ENABLE ALWAYS TRIGGER readings_latest_commit;

-- Marks the entities that a statement wrote. A large statement asks for a fold, and so does a busy
-- session's first mark in each 128. The count restarts each second, so a quiet session always asks.
CREATE FUNCTION public.readings_latest_mark() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  marked bigint;
BEGIN
  -- DISTINCT would double the cost of a small statement.
  INSERT INTO public.readings_latest_marks SELECT c.truck_id, c.ts, pg_current_xact_id() FROM changed c LIMIT 128;
  GET DIAGNOSTICS marked = ROW_COUNT;
  IF (pg_stat_get_xact_tuples_inserted('public.readings_latest_marks'::regclass) - 1) % 128 < marked THEN
    IF marked = 128 THEN
      INSERT INTO public.readings_latest_marks SELECT c.truck_id, max(c.ts) FROM changed c GROUP BY c.truck_id;
    END IF;
    INSERT INTO public.readings_latest_requests DEFAULT VALUES;
  END IF;
  RETURN NULL;
END
$$;
COMMENT ON FUNCTION public.readings_latest_mark() IS 'schemagen: follows changes of partitions by itself';

-- The same for a row that no statement trigger sees: one that is replicated, or in a new partition.
CREATE FUNCTION public.readings_latest_mark_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'TRUNCATE' THEN
    -- A file that this transaction made is emptied in place, which the layout does not show.
    DELETE FROM public.readings_latest_state WHERE folder = pg_current_xact_id();
  ELSE
    INSERT INTO public.readings_latest_marks
    SELECT (OLD).truck_id, (OLD).ts WHERE TG_OP <> 'INSERT' UNION ALL SELECT (NEW).truck_id, (NEW).ts WHERE TG_OP <> 'DELETE';
  END IF;
  IF TG_OP = 'TRUNCATE' OR (pg_stat_get_xact_tuples_inserted('public.readings_latest_marks'::regclass) - 1) % 128 < 2 THEN
    INSERT INTO public.readings_latest_requests DEFAULT VALUES;
  END IF;
  RETURN NULL;
END
$$;
COMMENT ON FUNCTION public.readings_latest_mark_row() IS 'schemagen: follows changes of partitions by itself';

-- 4. Rights and triggers.

-- Puts the triggers on the table and its partitions. A later partition inherits the row trigger,
-- which is exact but slower for batches, until this runs again.
CREATE FUNCTION public.readings_latest_watch() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body1$
DECLARE
  root regclass := 'public.readings';
  part record;
BEGIN
  FOR part IN SELECT root AS id, 0 AS level UNION SELECT relid, level FROM pg_partition_tree(root) ORDER BY level LOOP
    CONTINUE WHEN ( -- it has all six, and each is enabled as below
      SELECT string_agg(tgenabled::text, '' ORDER BY tgenabled) = CASE min(relkind::text) WHEN 'p' THEN 'AOOOOO' ELSE 'OOOOOR' END
      FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
      WHERE tgrelid = part.id AND tgfoid IN ('public.readings_latest_mark'::regproc, 'public.readings_latest_mark_row'::regproc));
    IF part.id = root THEN
      CREATE OR REPLACE TRIGGER readings_latest_row AFTER INSERT OR UPDATE OR DELETE ON public.readings
      FOR EACH ROW EXECUTE FUNCTION public.readings_latest_mark_row();
    END IF;
    EXECUTE format($$
      CREATE OR REPLACE TRIGGER readings_latest_insert AFTER INSERT ON %1$s REFERENCING NEW TABLE AS changed EXECUTE FUNCTION public.readings_latest_mark();
      CREATE OR REPLACE TRIGGER readings_latest_delete AFTER DELETE ON %1$s REFERENCING OLD TABLE AS changed EXECUTE FUNCTION public.readings_latest_mark();
      CREATE OR REPLACE TRIGGER readings_latest_old AFTER UPDATE ON %1$s REFERENCING OLD TABLE AS changed EXECUTE FUNCTION public.readings_latest_mark();
      CREATE OR REPLACE TRIGGER readings_latest_new AFTER UPDATE ON %1$s REFERENCING NEW TABLE AS changed EXECUTE FUNCTION public.readings_latest_mark();
      CREATE OR REPLACE TRIGGER readings_latest_truncate AFTER TRUNCATE ON %1$s EXECUTE FUNCTION public.readings_latest_mark_row();
      ALTER TABLE %1$s ENABLE %2$s TRIGGER readings_latest_row$$,
      part.id, (SELECT CASE relkind WHEN 'p' THEN 'ALWAYS' ELSE 'REPLICA' END FROM pg_class WHERE oid = part.id));
  END LOOP;
END
$body1$;
COMMENT ON FUNCTION public.readings_latest_watch() IS 'schemagen: run after partitions change';

-- The table's owner owns all this, and only roles that can read the copied columns can read it.
DO $$
DECLARE
  source record;
  item record;
BEGIN
  SELECT oid, relowner, relacl INTO source FROM pg_class WHERE oid = 'public.readings'::regclass;
  FOR item IN
    SELECT 'TABLE ' || oid::regclass AS name, relacl AS acl FROM pg_class WHERE oid = ANY (ARRAY['public.readings_latest',
      'public.readings_latest_rows', 'public.readings_latest_marks', 'public.readings_latest_state',
      'public.readings_latest_requests', 'public.readings_latest_columns']::regclass[])
    UNION ALL SELECT 'FUNCTION ' || oid::regprocedure, proacl FROM pg_proc WHERE oid = ANY (ARRAY[
      'public.readings_latest_progress', 'public.readings_latest_walk', 'public.readings_latest_stale',
      'public.readings_latest_probe', 'public.readings_latest_fold', 'public.readings_latest_commit',
      'public.readings_latest_mark', 'public.readings_latest_mark_row', 'public.readings_latest_watch']::regproc[])
  LOOP
    EXECUTE format('ALTER %1$s OWNER TO %2$s; REVOKE ALL ON %1$s FROM PUBLIC%3$s', item.name, source.relowner::regrole,
      (SELECT string_agg(', ' || grantee::regrole, '') FROM aclexplode(item.acl) WHERE grantee NOT IN (0, source.relowner)));
  END LOOP;
  FOR item IN
    SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS name
    FROM pg_attribute, aclexplode(source.relacl || attacl)
    WHERE attrelid = source.oid AND attname IN ('truck_id', 'ts', 'milage') AND privilege_type = 'SELECT' AND grantee <> source.relowner
    GROUP BY grantee HAVING count(DISTINCT attname) = 3 ORDER BY 1
  LOOP
    EXECUTE 'GRANT SELECT ON public.readings_latest, public.readings_latest_marks, public.readings_latest_state TO ' || item.name;
    EXECUTE 'GRANT SELECT (truck_id) ON public.readings_latest_rows TO ' || item.name;
  END LOOP;
  -- These run with the caller's own rights.
  GRANT EXECUTE ON FUNCTION public.readings_latest_progress, public.readings_latest_walk,
    public.readings_latest_stale, public.readings_latest_probe TO PUBLIC;
END
$$;

DO $$
BEGIN
  LOCK TABLE public.readings IN SHARE UPDATE EXCLUSIVE MODE; -- waits out vacuum, and blocks no reader or writer
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    PERFORM public.readings_latest_watch();
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
-- +goose StatementEnd

-- +goose Down
SET LOCAL lock_timeout = '2s';
-- +goose StatementBegin
DROP VIEW public.readings_latest, public.readings_latest_columns;
DO $$
BEGIN
  LOCK TABLE public.readings IN SHARE UPDATE EXCLUSIVE MODE; -- waits out vacuum, and blocks no reader or writer
  -- A waiting lock stalls everyone behind it, so give up at once and try again, for about a minute.
  FOR attempt IN 1..200 LOOP BEGIN
    SET LOCAL lock_timeout = '50ms';
    EXECUTE coalesce((
        SELECT string_agg(format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass), '; ' ORDER BY oid)
        FROM pg_trigger WHERE tgparentid = 0 AND tgfoid IN ('public.readings_latest_mark'::regproc, 'public.readings_latest_mark_row'::regproc)), '');
    EXIT;
  EXCEPTION WHEN lock_not_available THEN
    IF attempt = 200 THEN RAISE; END IF;
    PERFORM pg_sleep(0.1 + 0.3 * random());
  END; END LOOP;
END
$$;
DROP TABLE public.readings_latest_requests;
DROP FUNCTION public.readings_latest_watch, public.readings_latest_mark_row, public.readings_latest_mark,
  public.readings_latest_commit, public.readings_latest_fold, public.readings_latest_probe,
  public.readings_latest_stale, public.readings_latest_walk, public.readings_latest_progress;
DROP TABLE public.readings_latest_state, public.readings_latest_marks, public.readings_latest_rows;
-- +goose StatementEnd
