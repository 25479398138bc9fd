-- One row for each object that users made: its kind, its name and its definition. Nothing in it
-- depends on an OID, so an object that was dropped and made again the same reads the same.
WITH namespace AS (
    SELECT oid, nspname, nspacl FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$|schemagen_guard$)'
), relation AS (
    SELECT c.oid, c.oid::regclass::text AS name, relkind, relpersistence, relowner, relreplident, relrowsecurity,
           relforcerowsecurity, reloptions, relacl, relpartbound
    FROM pg_class c JOIN namespace n ON n.oid = c.relnamespace
    WHERE NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
)
SELECT 'schema', quote_ident(nspname), coalesce(nspacl::text, '') FROM namespace
UNION ALL
SELECT CASE relkind WHEN 'S' THEN 'sequence' WHEN 'v' THEN 'view' WHEN 'c' THEN 'type' ELSE 'table' END, name,
       concat_ws(' ', relkind, relpersistence, relowner::regrole, relreplident, relrowsecurity, relforcerowsecurity,
           ARRAY(SELECT unnest(reloptions) ORDER BY 1),
           ARRAY(SELECT unnest(coalesce(relacl,
               acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)))::text ORDER BY 1),
           pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid),
           CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(oid) END,
           ARRAY(SELECT inhparent::regclass::text FROM pg_inherits WHERE inhrelid = r.oid ORDER BY 1),
           (SELECT ARRAY(SELECT unnest(ftoptions) ORDER BY 1) FROM pg_foreign_table WHERE ftrelid = r.oid),
           (SELECT row(seqtypid::regtype, seqstart, seqincrement, seqmin, seqmax, seqcache, seqcycle)
            FROM pg_sequence WHERE seqrelid = r.oid),
           (SELECT min(pg_describe_object(refclassid, refobjid, refobjsubid)) FROM pg_depend
            WHERE relkind = 'S' AND classid = 'pg_class'::regclass AND objid = r.oid AND deptype IN ('a', 'i')),
           obj_description(oid, 'pg_class'))
FROM relation r WHERE relkind NOT IN ('i', 'I')
UNION ALL
SELECT 'column', r.name || '.' || quote_ident(attname),
       concat_ws(' ', row_number() OVER (PARTITION BY r.oid ORDER BY attnum), format_type(atttypid, atttypmod),
           attnotnull,
           (SELECT collname FROM pg_collation WHERE oid = attcollation), attidentity,
           to_jsonb(pg_attribute) ->> 'attgenerated', -- YugabyteDB up to v2024.2 has no such column.
           attstorage, nullif(attstattarget, -1), attoptions,
           ARRAY(SELECT unnest(attacl)::text ORDER BY 1), pg_get_expr(adbin, adrelid), col_description(r.oid, attnum))
FROM relation r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_attrdef ON adrelid = r.oid AND adnum = attnum
WHERE relkind IN ('r', 'p', 'f', 'c')
UNION ALL
SELECT 'index', name,
       concat_ws(' ', pg_get_indexdef(oid), indisvalid, indisreplident, indisclustered,
           obj_description(oid, 'pg_class'))
FROM relation JOIN pg_index ON indexrelid = oid
UNION ALL
SELECT 'constraint', quote_ident(conname) || ' on ' || r.name, pg_get_constraintdef(c.oid)
FROM pg_constraint c JOIN relation r ON r.oid = conrelid WHERE contype <> 'n'
UNION ALL
SELECT 'trigger', quote_ident(tgname) || ' on ' || r.name, concat_ws(' ', pg_get_triggerdef(t.oid), tgenabled)
FROM pg_trigger t JOIN relation r ON r.oid = tgrelid WHERE NOT tgisinternal
UNION ALL
SELECT 'rule', quote_ident(rulename) || ' on ' || r.name, pg_get_ruledef(w.oid)
FROM pg_rewrite w JOIN relation r ON r.oid = ev_class WHERE rulename <> '_RETURN'
UNION ALL
SELECT 'policy', quote_ident(polname) || ' on ' || r.name,
       concat_ws(' ', polcmd, polpermissive, ARRAY(SELECT unnest(polroles)::regrole::text ORDER BY 1),
           pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
FROM pg_policy JOIN relation r ON r.oid = polrelid
UNION ALL
SELECT 'function', p.oid::regprocedure::text,
       concat_ws(' ', proowner::regrole, proacl, CASE WHEN prokind <> 'a' THEN md5(pg_get_functiondef(p.oid)) END)
FROM pg_proc p JOIN namespace n ON n.oid = pronamespace
WHERE NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
UNION ALL
SELECT 'type', t.oid::regtype::text,
       ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)::text
FROM pg_type t JOIN namespace n ON n.oid = typnamespace WHERE typtype IN ('d', 'e', 'r')
UNION ALL
SELECT 'statistics', quote_ident(stxname), pg_get_statisticsobjdef(oid) FROM pg_statistic_ext
UNION ALL
SELECT 'publication entry', r.name || ' in ' || quote_ident(pubname), ''
FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid JOIN relation r ON r.oid = prrelid
UNION ALL
SELECT 'server', quote_ident(srvname), ARRAY(SELECT unnest(srvoptions) ORDER BY 1)::text FROM pg_foreign_server;
