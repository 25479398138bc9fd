-- How the server itself spells what facts.sql leaves out, to compare two databases.
WITH own AS (SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$'),
tab AS (SELECT * FROM pg_class WHERE relnamespace IN (SELECT oid FROM own))
SELECT pg_get_indexdef(oid) FROM tab WHERE relkind IN ('i', 'I')
UNION ALL
SELECT concat_ws(' ', oid::regclass, pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid),
  CASE WHEN relkind <> 'p' THEN reloptions END, relpersistence, relreplident, obj_description(oid, 'pg_class'))
FROM tab WHERE relkind NOT IN ('i', 'I')
UNION ALL
-- A view may spell its tables and columns through other aliases.
SELECT concat_ws(' ', ev_class::regclass, rulename, 'reads', refobjid::regclass, attname)
FROM tab JOIN pg_rewrite r ON ev_class = tab.oid JOIN pg_depend ON objid = r.oid
  AND classid = 'pg_rewrite'::regclass AND refobjid <> ev_class
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
UNION ALL
SELECT concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), attcollation::regcollation,
  attstorage, pg_get_expr(adbin, adrelid), col_description(attrelid, attnum))
FROM tab JOIN pg_attribute ON attrelid = tab.oid AND attnum > 0 AND NOT attisdropped
  LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE relkind NOT IN ('i', 'I', 'S')
UNION ALL
SELECT concat_ws(' ', conrelid::regclass, contypid::regtype, conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE connamespace IN (SELECT oid FROM own) AND contype <> 'n' AND conparentid = 0
UNION ALL
SELECT pg_get_triggerdef(t.oid) || tgenabled::text FROM tab JOIN pg_trigger t ON tgrelid = tab.oid
  AND NOT tgisinternal AND tgparentid = 0
UNION ALL
SELECT concat_ws(' ', schemaname, tablename, policyname, permissive, roles, cmd, qual, with_check) FROM pg_policies
UNION ALL
SELECT concat_ws(' ', pg_get_functiondef(oid), (SELECT array_agg(acl::text ORDER BY acl::text)
  FROM unnest(coalesce(proacl, acldefault('f', proowner))) acl))
FROM pg_proc WHERE pronamespace IN (SELECT oid FROM own) AND prokind <> 'a'
UNION ALL
SELECT concat_ws(' ', enumtypid::regtype, array_agg(enumlabel ORDER BY enumsortorder)) FROM pg_enum GROUP BY enumtypid
UNION ALL
SELECT concat_ws(' ', seqrelid::regclass, seqstart, seqincrement, seqcache, seqcycle, (
  SELECT refobjid::regclass || '.' || attname FROM pg_depend JOIN pg_attribute ON attrelid = refobjid
    AND attnum = refobjsubid
  WHERE objid = seqrelid AND classid = 'pg_class'::regclass))
FROM pg_sequence
UNION ALL
SELECT concat_ws(' ', pubname, schemaname, tablename) FROM pg_publication_tables
UNION ALL
SELECT pg_get_statisticsobjdef(oid) FROM pg_statistic_ext
UNION ALL
SELECT concat_ws(' ', srvname, srvoptions) FROM pg_foreign_server
UNION ALL
SELECT concat_ws(' ', defaclnamespace::regnamespace, defaclobjtype, grantee::regrole, privilege_type)
  FROM pg_default_acl, aclexplode(defaclacl) WHERE privilege_type <> 'MAINTAIN'
