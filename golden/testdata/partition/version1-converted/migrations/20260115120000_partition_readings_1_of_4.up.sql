-- Partition public.readings by month of ts
-- Written by schemagen for finding range-partition-8ffc498d.
--
-- Serves:   workload.sql:2
-- Why:      A DELETE visits every expired row and leaves it for vacuum, while dropping a partition
--           takes milliseconds.
-- Cost:     No row is copied: the table becomes the partition public.readings_initial, which can
--           be dropped once all of it has expired. Writers wait for brief locks only. If a step
--           fails, retry or undo within a week: until the swap, rows past the bound are refused. A
--           query with no condition on ts visits every partition. Call
--           public.readings_make_partitions() daily as the table's owner. Until then, rows past
--           the last partition wait in public.readings_default, and the table is locked while they
--           are moved. Nothing is deleted until you call public.readings_drop_partitions(cutoff),
--           as the table's owner. It reports no row count, and deletes row by row in the partition
--           that the cutoff falls in, unless you pass keep_partial => true. Down copies every row,
--           and blocks reads and writes meanwhile.
-- Hazard:   replaces-table: a partitioned table takes the table's place, so tools that track it by
--           OID must be pointed at it again
-- Rewrite:  To gain, change the query at workload.sql:2 to:
--           SELECT FROM public.readings_drop_partitions(now() - '1 year'::interval)
--
-- This is part 1 of 4. Apply the parts in order.

BEGIN;
SET LOCAL lock_timeout = '2s';
-- Add two helpers, and stop if the database holds something that the conversion cannot carry over.
-- Later steps bound the time, swap the tables and add the upkeep.

-- Returns the statements that pass all that hangs on the table to the one that takes its name, or raises
-- if something cannot be passed on. It reads the server, so the schema files need not be current.
-- The swap and its undo run them. To see them first: SELECT * FROM public.readings_handover()
-- schemagen:reads-as nothing
CREATE FUNCTION public.readings_handover(OUT lock_views text, OUT take_off text, OUT put_back text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  source regclass := 'public.readings';
  plain boolean := (SELECT relkind <> 'p' FROM pg_class WHERE oid = source);
  aside text := CASE WHEN plain THEN 'public.readings_initial' ELSE 'public.readings_retired' END;
  suffix text := CASE WHEN plain THEN '_initial' ELSE '_retired' END;
  obstacles text;
BEGIN
  -- What a partitioned table cannot have, or cannot be given.
  SELECT string_agg(DISTINCT obstacle, ', ') INTO obstacles
  FROM pg_class own JOIN pg_type ON pg_type.oid = reltype
  JOIN pg_attribute key ON attrelid = own.oid AND attname = 'ts', LATERAL (
    -- Whatever names the table, its row type or a key of it, apart from its own parts and plain views.
    SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend used
    WHERE deptype = 'n' AND (refclassid, refobjid) IN (
        VALUES (own.tableoid, own.oid), (pg_type.tableoid, reltype), (pg_type.tableoid, typarray)
        UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE conrelid = source)
      AND NOT EXISTS (SELECT FROM pg_depend part WHERE (part.classid, part.objid) = (used.classid, used.objid)
                      AND (part.refclassid, part.refobjid) = (own.tableoid, own.oid) AND part.deptype IN ('a', 'i'))
      AND NOT EXISTS (SELECT FROM pg_rewrite rule JOIN pg_class view ON view.oid = ev_class
                      WHERE (rule.tableoid, rule.oid, own.oid) = (classid, objid, refobjid) AND view.relkind = 'v' AND ev_type = '1'
                      AND strpos(pg_get_viewdef(view.oid), 'ONLY ' || source) = 0)
    UNION ALL SELECT 'rule ' || rulename FROM pg_rewrite WHERE ev_class = source
    UNION ALL SELECT 'constraint ' || conname FROM pg_constraint
      WHERE confrelid = source OR conrelid = source AND (contype = 'x' OR contype = 'c' AND connoinherit OR contype IN ('f', 'n') AND NOT convalidated)
    UNION ALL SELECT 'index ' || relname FROM pg_index JOIN pg_class ON oid = indexrelid
      WHERE indrelid = source AND (NOT indisvalid OR indisunique AND key.attnum <> ALL ((indkey::int2[])[:indnkeyatts - 1]))
    UNION ALL SELECT 'trigger ' || tgname FROM pg_trigger
      WHERE tgrelid = source AND NOT tgisinternal AND concat(obj_description(tgfoid, 'pg_proc')) NOT LIKE 'schemagen:%'
    UNION ALL SELECT 'publication ' || pubname || ' (it needs publish_via_partition_root)' FROM pg_publication JOIN pg_publication_tables USING (pubname)
      WHERE (schemaname, tablename) = ('public', 'readings') AND NOT pubviaroot
    UNION ALL SELECT 'a publication''s column list' FROM pg_publication_rel member WHERE prrelid = source AND to_jsonb(member) ->> 'prattrs' IS NOT NULL
    UNION ALL SELECT 'another role''s view ' || view.relname
      FROM pg_depend JOIN pg_rewrite rule ON (rule.tableoid, rule.oid) = (classid, objid) JOIN pg_class view ON view.oid = ev_class
      WHERE refobjid = source AND NOT pg_has_role(view.relowner, 'USAGE')
    UNION ALL SELECT 'another role''s publication ' || pubname FROM pg_publication JOIN pg_publication_rel ON prpubid = pg_publication.oid
      WHERE prrelid = source AND NOT pg_has_role(pubowner, 'USAGE')
    UNION ALL SELECT 'a subscription' FROM pg_subscription_rel WHERE srrelid = source
    UNION ALL SELECT 'a security label' FROM pg_seclabel WHERE (classoid, objoid) = (own.tableoid, own.oid)
    UNION ALL SELECT 'an extension' FROM pg_depend WHERE (classid, objid, deptype) = (own.tableoid, own.oid, 'e')
    UNION ALL SELECT 'a grant made by ' || grantor::regrole
      FROM (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = source) held (acl), aclexplode(acl) WHERE grantor <> relowner
    UNION ALL SELECT 'a nullable ' || key.attname WHERE NOT key.attnotnull
    UNION ALL SELECT 'its not being a plain, logged table'
      WHERE (relkind, relpersistence, reloftype) <> ('r', 'p', 0) OR relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')
        OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = source)
  ) found (obstacle) WHERE own.oid = source AND plain;
  IF obstacles IS NOT NULL THEN
    RAISE EXCEPTION '% cannot be partitioned because of %', source, obstacles
      USING HINT = 'Plan again from a current pg_dump --schema-only, and apply as a role that owns all that depends on the table.';
  END IF;

  WITH own AS (
    SELECT *, 'public.readings' AS name FROM pg_class WHERE oid = source
  ), indexes AS (
    SELECT class.*, indisreplident, key.oid AS key FROM pg_index JOIN pg_class class ON class.oid = indexrelid
    LEFT JOIN pg_constraint key ON conindid = indexrelid AND conrelid = indrelid AND contype IN ('p', 'u') WHERE indrelid = source
  ), sequences AS (
    SELECT class.*, pg_sequence.*, attname, attidentity, format('%s.%I', relnamespace::regnamespace, relname) AS name
    FROM pg_depend JOIN pg_class class ON (class.tableoid, class.oid) = (classid, objid) JOIN pg_sequence ON seqrelid = objid
    JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid) WHERE (refclassid, refobjid) = (class.tableoid, source)
  ), views AS (
    SELECT * FROM pg_class WHERE relkind = 'v' AND oid IN (
      SELECT ev_class FROM pg_depend JOIN pg_rewrite rule ON (rule.tableoid, rule.oid) = (classid, objid) WHERE refobjid = source)
  ), granted AS (
    SELECT name, relowner, coalesce(relacl, acldefault('r', relowner)) AS acl, '' AS field FROM own
    UNION ALL SELECT name, relowner, coalesce(relacl, acldefault('s', relowner)), '' FROM sequences WHERE attidentity <> ''
    UNION ALL SELECT name, relowner, attacl, format('(%I)', attname) FROM own JOIN pg_attribute ON attrelid = oid AND NOT attisdropped
  ), carried (rank, off, back) AS (
    SELECT 1, NULL, format('ALTER TABLE %s OWNER TO %s', name, relowner::regrole) FROM own
    -- Indexes and keys. The old ones make room for the names, and are attached later instead of being built again.
    UNION ALL SELECT 2, format('ALTER INDEX %s RENAME TO %I', oid::regclass, CASE WHEN octet_length(relname) <= 55
        AND to_regclass(format('%s.%I', relnamespace::regnamespace, relname || suffix)) IS NULL THEN relname ELSE md5(relname) END || suffix),
      CASE WHEN key IS NULL THEN pg_get_indexdef(oid) ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', source, relname, regexp_replace(
        pg_get_constraintdef(key), '( DEFERRABLE( INITIALLY DEFERRED)?)?$', concat(' WITH (' || array_to_string(reloptions, ', ') || ')', E'\\&'))) END
      FROM indexes
    -- Checks and foreign keys.
    UNION ALL SELECT 3, NULL, format('ALTER TABLE %s ADD CONSTRAINT %I %s', source, conname, pg_get_constraintdef(oid))
      FROM pg_constraint WHERE conrelid = source AND contype IN ('c', 'f') AND conparentid = 0 AND conname <> 'readings_partition_bound'
    -- Tablespaces, column settings, extended statistics and replica identity.
    UNION ALL SELECT 3, NULL, format('ALTER TABLE %s SET TABLESPACE %I', placed.oid::regclass, spcname)
      FROM pg_class placed JOIN pg_tablespace space ON space.oid = reltablespace
      WHERE placed.oid IN (SELECT source UNION SELECT oid FROM indexes)
    UNION ALL SELECT 3, NULL, format('ALTER TABLE %s ALTER %I %s', source, attname, setting) FROM pg_attribute,
      unnest(ARRAY['SET STATISTICS ' || nullif(attstattarget, -1), 'SET (' || array_to_string(attoptions, ', ') || ')']) setting
      WHERE attrelid = source AND attnum > 0 AND NOT attisdropped AND setting IS NOT NULL
    UNION ALL SELECT 3, NULL, format('ALTER INDEX %s ALTER %s SET STATISTICS %s', oid::regclass, attnum, attstattarget)
      FROM indexes JOIN pg_attribute ON attrelid = oid AND attstattarget >= 0
    UNION ALL SELECT 3, format('DROP STATISTICS %s', name), format('%s; ALTER STATISTICS %2$s OWNER TO %s; ALTER STATISTICS %2$s SET STATISTICS %4$s',
        pg_get_statisticsobjdef(oid), name, stxowner::regrole, coalesce(stxstattarget, -1))
      FROM pg_statistic_ext, format('%s.%I', stxnamespace::regnamespace, stxname) name WHERE stxrelid = source
    UNION ALL SELECT 3, NULL, format('ALTER TABLE %s REPLICA IDENTITY %s', source, CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING'
      ELSE (SELECT format('USING INDEX %I', relname) FROM indexes WHERE indisreplident) END) FROM own WHERE relreplident <> 'd'
    -- A serial sequence moves. An identity cannot, so a new one goes on from its value.
    UNION ALL SELECT 3, NULL, format('ALTER SEQUENCE %s OWNED BY %s.%I', name, source, attname) FROM sequences WHERE attidentity = ''
    UNION ALL SELECT 3, format('ALTER SEQUENCE %s RENAME TO retired_%s', name, oid),
      format('ALTER TABLE %s ALTER %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %s CYCLE); '
             'SELECT setval(%4$L, last_value, is_called) FROM %11$s.retired_%s; ALTER TABLE %s ALTER %2$I DROP IDENTITY',
        source, attname, CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, name, seqstart, seqincrement, seqmin, seqmax, seqcache,
        CASE WHEN NOT seqcycle THEN 'NO' END, relnamespace::regnamespace, oid, aside) FROM sequences WHERE attidentity <> ''
    -- Triggers, views and publications.
    UNION ALL SELECT 3, format('DROP TRIGGER %I ON %s', tgname, source), format('%s; ALTER TABLE %s %s TRIGGER %I', pg_get_triggerdef(oid), source,
        CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE' END, tgname)
      FROM pg_trigger WHERE tgrelid = source AND NOT tgisinternal
    UNION ALL SELECT 3, NULL, format('CREATE OR REPLACE VIEW %s%s AS %s',
      oid::regclass, ' WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid)) FROM views
    UNION ALL SELECT 3, format('ALTER PUBLICATION %I DROP TABLE %s', pubname, source), format('ALTER PUBLICATION %I ADD TABLE %s%s',
        pubname, source, ' WHERE (' || (to_jsonb(listed) ->> 'rowfilter') || ')')
      FROM pg_publication_rel JOIN pg_publication ON pg_publication.oid = prpubid AND prrelid = source
      LEFT JOIN (SELECT * FROM pg_publication_tables WHERE (schemaname, tablename) = ('public', 'readings')) listed USING (pubname)
    -- Row-level security.
    UNION ALL SELECT 4, format('DROP POLICY %I ON %s', polname, source), format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s',
        polname, source, permissive, cmd, (SELECT string_agg(coalesce(nullif(role, 0)::regrole::text, 'PUBLIC'), ', ') FROM unnest(polroles) role),
        ' USING (' || qual || ')', ' WITH CHECK (' || with_check || ')')
      FROM pg_policies JOIN pg_policy ON polname = policyname AND polrelid = source WHERE (schemaname, tablename) = ('public', 'readings')
    UNION ALL SELECT 4, NULL, format('ALTER TABLE %s %s ROW LEVEL SECURITY', source, mode)
      FROM own, LATERAL (VALUES ('ENABLE', relrowsecurity), ('FORCE', relforcerowsecurity)) security (mode, is_set) WHERE is_set
    -- Comments on all of these.
    UNION ALL SELECT 5, NULL, format('COMMENT ON %s %s IS %L', regexp_replace(type, '^table | object$', ''), identity, description)
      FROM pg_description, pg_identify_object(classoid, objoid, 0) WHERE objsubid = 0 AND type NOT IN ('type', 'toast table') AND (classoid, objoid) IN (
        SELECT 'pg_class'::regclass, oid FROM (SELECT oid FROM own UNION ALL SELECT oid FROM indexes) commented
        UNION ALL SELECT classid, objid FROM pg_depend WHERE refobjid = source AND deptype IN ('a', 'i') AND (classid <> refclassid OR refobjsubid > 0))
    -- Grants. Default privileges reach the new table, so it starts from none.
    UNION ALL SELECT 6, NULL, format('REVOKE ALL ON %s FROM PUBLIC, %s%s', name, relowner::regrole,
      (SELECT string_agg(DISTINCT ', ' || grantee::regrole, '') FROM pg_default_acl, aclexplode(defaclacl) WHERE grantee <> 0)) FROM granted WHERE field = ''
    UNION ALL SELECT 6 + ordinality, NULL, format('GRANT %s %s ON %s TO %s%s', privilege_type, field, name,
      coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
      FROM granted, aclexplode(acl) WITH ORDINALITY
  )
  SELECT concat(string_agg(off, E';\n' ORDER BY rank)), string_agg(back, E';\n' ORDER BY rank),
    -- This changes nothing, and locks the view alone. LOCK would reach its other tables too.
    (SELECT concat(string_agg(format('ALTER VIEW %s OWNER TO %s', oid::regclass, relowner::regrole), E';\n')) FROM views)
  INTO take_off, put_back, lock_views FROM carried;
END
$$;

-- schemagen:reads-as nothing
DO $$BEGIN PERFORM public.readings_handover(); END$$;

CREATE FUNCTION public.readings_prepare_partition(target regclass, model regclass) RETURNS void
LANGUAGE plpgsql AS $$
-- Gives a partition what it does not inherit. Rows are to be reached through the parent alone,
-- so it gets no grants, and row-level security with no policy.
DECLARE
  parent record;
BEGIN
  SELECT * INTO parent FROM pg_class WHERE oid = 'public.readings'::regclass;
  EXECUTE format('ALTER TABLE %s OWNER TO %s', target, parent.relowner::regrole);
  EXECUTE (SELECT format('REVOKE ALL ON %s FROM PUBLIC%s', target, string_agg(DISTINCT ', ' || grantee::regrole, ''))
    FROM (SELECT relacl FROM pg_class WHERE oid = target UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = target) held,
      aclexplode(relacl)
    WHERE grantee NOT IN (0, parent.relowner));
  IF parent.relrowsecurity THEN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', target);
  END IF;
  IF parent.relforcerowsecurity THEN
    EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', target);
  END IF;
  IF 'f' IN (parent.relreplident, (SELECT relreplident FROM pg_class WHERE oid = model)) THEN
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', target);
  END IF;
  EXECUTE (SELECT concat(max(format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', target, relname)))
    FROM pg_index above JOIN pg_inherits ON inhparent = above.indexrelid
    JOIN pg_index own ON own.indexrelid = inhrelid JOIN pg_class ON oid = inhrelid
    WHERE above.indrelid = parent.oid AND above.indisreplident AND own.indrelid = target);
  EXECUTE (SELECT concat(string_agg(format('ALTER TABLE %s SET (%s%I = %L);', target, CASE relkind WHEN 't' THEN 'toast.' END, option_name, option_value), ''))
      FROM pg_class, pg_options_to_table(reloptions) WHERE oid IN (model, (SELECT reltoastrelid FROM pg_class WHERE oid = model)));
END
$$;
COMMIT;
