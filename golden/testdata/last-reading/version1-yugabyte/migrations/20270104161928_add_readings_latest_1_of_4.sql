-- Keep the latest ts of each truck_id in readings_latest
-- Written by schemagen for finding last-reading-ee1be19b.
--
-- Serves:   workload.sql:2 (1000 calls)
-- Why:      These queries search the readings for each entity's latest row. Rewritten, they read
--           those rows alone.
-- Cost:     Each written row also updates its entity's stored row. After partitions change, call
--           public.readings_latest_rebuild(), or reads scan the table. Copied columns cannot be
--           dropped or retyped, and must not be renamed, while the view exists.
-- Hazard:   write-conflicts: concurrent writes for one entity can wait for each other or fail with
--           a retryable conflict
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT truck_id, ts, milage FROM public.readings_latest readings ORDER BY truck_id
--
-- This is part 1 of 4. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '2s';
-- +goose StatementBegin
-- YugabyteDB has no transition tables, so each write updates its entity's stored row. Writers of
-- one entity take turns on that row. DDL is not transactional here, so this step can be run again.

CREATE TABLE IF NOT EXISTS public.readings_latest_rows (
  truck_id integer,
  ts timestamp with time zone,
  milage integer,
  CONSTRAINT readings_latest_rows_pkey PRIMARY KEY (truck_id HASH)
);

-- The layout for which the stored rows are complete.
CREATE TABLE IF NOT EXISTS public.readings_latest_state (layout text, CONSTRAINT readings_latest_state_pkey PRIMARY KEY (layout ASC));

-- Attaching or dropping a partition fires no trigger, but it changes this fingerprint.
CREATE OR REPLACE FUNCTION public.readings_latest_layout() RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    WITH RECURSIVE tree (id) AS (
      SELECT 'public.readings'::regclass::oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id)
    SELECT md5(string_agg(CASE WHEN relispartition THEN t.oid::text ELSE '' END, ' ' ORDER BY id))
    FROM tree JOIN pg_class c ON c.oid = id LEFT JOIN pg_trigger t ON tgrelid = id AND tgname = 'readings_latest_row'
    HAVING every(coalesce(tgenabled, 'D') <> 'D' AND NOT relrowsecurity));
END
$$;

-- The latest rows from the table itself, if the argument is true.
CREATE OR REPLACE FUNCTION public.readings_latest_probe(boolean) RETURNS SETOF public.readings_latest_rows
LANGUAGE plpgsql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF $1 THEN
    RETURN QUERY SELECT t.truck_id, t.ts, t.milage FROM (
      SELECT r.truck_id, r.ts, r.milage, rank() OVER (PARTITION BY r.truck_id ORDER BY r.ts DESC) AS place
      FROM public.readings r) t
    WHERE t.place = 1;
  END IF;
END
$$;

CREATE OR REPLACE VIEW public.readings_latest AS
SELECT * FROM public.readings_latest_rows WHERE EXISTS (SELECT FROM public.readings_latest_state WHERE layout = (SELECT public.readings_latest_layout()))
UNION ALL SELECT * FROM public.readings_latest_probe(NOT EXISTS (SELECT FROM public.readings_latest_state WHERE layout = (SELECT public.readings_latest_layout())));
COMMENT ON VIEW public.readings_latest IS 'schemagen: the latest ts of each truck_id in public.readings';

-- With this view in place, the server refuses to drop or retype a column that the functions read.
CREATE OR REPLACE VIEW public.readings_latest_columns AS SELECT truck_id, ts, milage FROM public.readings WHERE false;

-- Locks a row's entity and reads its latest rows anew. Unless forced, it stops if a later row is stored.
CREATE OR REPLACE FUNCTION public.readings_latest_refresh(public.readings_latest_rows, boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  superseded boolean;
BEGIN
  INSERT INTO public.readings_latest_rows AS l SELECT ($1).*
  ON CONFLICT ON CONSTRAINT readings_latest_rows_pkey DO UPDATE SET ts = l.ts
  RETURNING l.ts > ($1).ts INTO superseded;
  IF $2 OR NOT superseded THEN
    DELETE FROM public.readings_latest_rows l WHERE l.truck_id = ($1).truck_id;
    INSERT INTO public.readings_latest_rows
    SELECT r.truck_id, r.ts, r.milage FROM public.readings r
    WHERE r.truck_id = ($1).truck_id AND r.ts = (
      SELECT max(n.ts) FROM public.readings n WHERE n.truck_id = ($1).truck_id);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION public.readings_latest_keep() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
  IF TG_OP = 'TRUNCATE' AND TG_RELID = 'public.readings'::regclass THEN
    DELETE FROM public.readings_latest_rows;
  ELSIF TG_OP = 'TRUNCATE' THEN
    DELETE FROM public.readings_latest_state;
  ELSIF TG_OP = 'INSERT' THEN
    INSERT INTO public.readings_latest_rows AS l VALUES ((NEW).truck_id, (NEW).ts, (NEW).milage)
    ON CONFLICT ON CONSTRAINT readings_latest_rows_pkey DO UPDATE SET (truck_id, ts, milage) = (excluded.truck_id, excluded.ts, excluded.milage)
    WHERE l.ts < excluded.ts;
    IF NOT FOUND THEN
      PERFORM public.readings_latest_refresh(ROW((NEW).truck_id, (NEW).ts, (NEW).milage), false);
    END IF;
  ELSIF TG_OP <> 'INSERT' THEN
    PERFORM public.readings_latest_refresh(ROW((OLD).truck_id, (OLD).ts, (OLD).milage), false);
    IF TG_OP = 'UPDATE' THEN
      PERFORM public.readings_latest_refresh(ROW((NEW).truck_id, (NEW).ts, (NEW).milage), false);
    END IF;
  END IF;
  RETURN NULL;
END
$$;
COMMENT ON FUNCTION public.readings_latest_keep() IS 'schemagen: the view notices changes of partitions by itself';

-- Fills the stored rows, an entity to a transaction. Call it again after partitions change:
-- until then the view is exact, but reads the whole table.
CREATE OR REPLACE PROCEDURE public.readings_latest_rebuild()
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  shape text := public.readings_latest_layout();
  part regclass;
  sample public.readings_latest_rows;
BEGIN
  DELETE FROM public.readings_latest_state;
  COMMIT;
  FOREACH part IN ARRAY ARRAY(
    WITH RECURSIVE tree (id) AS (
      SELECT 'public.readings'::regclass::oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id)
    SELECT id FROM tree EXCEPT SELECT tgrelid FROM pg_trigger WHERE tgname = 'readings_latest_truncate')
  LOOP
    EXECUTE 'CREATE TRIGGER readings_latest_truncate AFTER TRUNCATE ON ' || part || ' EXECUTE FUNCTION public.readings_latest_keep()';
    COMMIT;
  END LOOP;
  FOREACH sample IN ARRAY ARRAY(
    SELECT DISTINCT ON (e.truck_id) ROW(e.truck_id, e.ts, e.milage)::public.readings_latest_rows FROM (
      SELECT r.truck_id, r.ts, r.milage FROM public.readings r UNION ALL SELECT l.truck_id, l.ts, l.milage FROM public.readings_latest_rows l) e)
  LOOP
    FOR attempt IN 1..20 LOOP
      BEGIN
        PERFORM public.readings_latest_refresh(sample, true);
        EXIT;
      EXCEPTION WHEN serialization_failure THEN
        IF attempt = 20 THEN RAISE; END IF;
      END;
      ROLLBACK;
    END LOOP;
    COMMIT;
  END LOOP;
  INSERT INTO public.readings_latest_state VALUES (shape);
END
$$;

-- The table's owner owns all this, and only roles that can read the copied columns can read it.
DO $$
DECLARE
  source record;
  item record;
BEGIN
  SELECT oid, relowner, relacl INTO source FROM pg_class WHERE oid = 'public.readings'::regclass;
  FOR item IN
    SELECT 'TABLE ' || oid::regclass AS name, relacl AS acl FROM pg_class WHERE oid = ANY (ARRAY['public.readings_latest',
      'public.readings_latest_rows', 'public.readings_latest_state', 'public.readings_latest_columns']::regclass[])
    UNION ALL SELECT 'FUNCTION ' || oid::regprocedure, proacl FROM pg_proc WHERE oid = ANY (ARRAY[
      'public.readings_latest_layout', 'public.readings_latest_probe', 'public.readings_latest_refresh',
      'public.readings_latest_keep']::regproc[])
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
    EXECUTE 'GRANT SELECT ON public.readings_latest TO ' || item.name;
  END LOOP;
  -- These run with the caller's own rights.
  GRANT EXECUTE ON FUNCTION public.readings_latest_layout, public.readings_latest_probe TO PUBLIC;
END
$$;

DROP TRIGGER IF EXISTS readings_latest_row ON public.readings;
CREATE TRIGGER readings_latest_row AFTER INSERT OR UPDATE OR DELETE ON public.readings
FOR EACH ROW EXECUTE FUNCTION public.readings_latest_keep();
-- +goose StatementEnd

-- +goose Down
SET LOCAL lock_timeout = '2s';
-- +goose StatementBegin
DROP VIEW IF EXISTS public.readings_latest;
DROP VIEW IF EXISTS public.readings_latest_columns;
DROP TRIGGER IF EXISTS readings_latest_row ON public.readings;
DO $$
DECLARE
  part regclass;
BEGIN
  FOREACH part IN ARRAY ARRAY(SELECT tgrelid FROM pg_trigger WHERE tgfoid = to_regproc('public.readings_latest_keep')) LOOP
    EXECUTE 'DROP TRIGGER readings_latest_truncate ON ' || part;
  END LOOP;
END
$$;
DROP PROCEDURE IF EXISTS public.readings_latest_rebuild;
DROP FUNCTION IF EXISTS public.readings_latest_keep;
DROP FUNCTION IF EXISTS public.readings_latest_refresh;
DROP FUNCTION IF EXISTS public.readings_latest_probe;
DROP FUNCTION IF EXISTS public.readings_latest_layout;
DROP TABLE IF EXISTS public.readings_latest_state;
DROP TABLE IF EXISTS public.readings_latest_rows;
-- +goose StatementEnd
