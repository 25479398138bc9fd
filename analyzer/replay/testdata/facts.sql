-- One line for each fact of the server's catalog, in the form that describe_test.go gives ours.
WITH relation AS (
  SELECT c.*, n.nspname || '.' || c.relname AS name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname !~ '^pg_|^information_schema$'
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND classid = 'pg_class'::regclass AND deptype = 'e')
), tab AS (SELECT * FROM relation WHERE relkind IN ('r', 'p', 'v', 'm', 'f'))
SELECT concat_ws(' ', 'relation', name, relkind, CASE WHEN relrowsecurity THEN 'rls' END, (
    SELECT 'under ' || string_agg(p.name, ',' ORDER BY p.name) FROM pg_inherits JOIN tab p ON p.oid = inhparent
      WHERE inhrelid = tab.oid))
FROM tab
UNION ALL
SELECT concat_ws(' ', 'column', name, row_number() OVER (PARTITION BY tab.oid ORDER BY attnum), attname,
  CASE WHEN relkind NOT IN ('v', 'm') THEN CASE
    -- The files need not say which schema an extension's type is in.
    WHEN EXISTS (SELECT FROM pg_depend, pg_type t WHERE t.oid = atttypid AND objid IN (t.oid, typelem)
      AND classid = 'pg_type'::regclass AND deptype = 'e')
    THEN regexp_replace(format_type(atttypid, atttypmod), '^\w+\.', '') ELSE format_type(atttypid, atttypmod) END END,
  CASE WHEN attnotnull THEN 'not-null' END,
  CASE WHEN attgenerated <> '' THEN 'generated' WHEN atthasdef THEN 'default' END,
  CASE WHEN NOT relispartition THEN CASE attidentity WHEN 'a' THEN 'always' WHEN 'd' THEN 'by default' END END)
FROM tab JOIN pg_attribute ON attrelid = tab.oid AND attnum > 0 AND NOT attisdropped
UNION ALL
SELECT concat_ws(' ', 'constraint', tab.name, conname, contype,
  (SELECT string_agg(attname, ',' ORDER BY CASE contype WHEN 'c' THEN attname END, n)
   FROM unnest(conkey) WITH ORDINALITY k (num, n) JOIN pg_attribute ON attrelid = conrelid AND attnum = num),
  target.name,
  (SELECT string_agg(attname, ',' ORDER BY n)
   FROM unnest(confkey) WITH ORDINALITY k (num, n) JOIN pg_attribute ON attrelid = confrelid AND attnum = num),
  CASE contype WHEN 'f' THEN confdeltype::text || confupdtype::text END,
  CASE WHEN condeferrable THEN 'deferrable' END, CASE WHEN condeferred THEN 'deferred' END,
    CASE WHEN NOT convalidated THEN 'not-valid' END)
FROM tab JOIN pg_constraint c ON conrelid = tab.oid LEFT JOIN tab target ON target.oid = confrelid
-- The server keeps a hidden row for each partition that a foreign key points at.
WHERE contype IN ('p', 'u', 'f', 'c', 'x') AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = c.conparentid
  AND p.conrelid = c.conrelid)
UNION ALL
SELECT concat_ws(' ', 'index', tab.name, i.relname, amname, CASE WHEN indisunique THEN 'unique' END,
  (SELECT string_agg(concat(CASE WHEN n > indnkeyatts THEN '+' END, coalesce(attname, '()'),
      CASE WHEN indoption[n - 1] & 1 = 1 THEN ':desc' END,
        CASE WHEN indoption[n - 1] & 2 = 2 THEN ':nulls-first' END), ',' ORDER BY n)
   FROM unnest(indkey) WITH ORDINALITY k (num, n) LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = num),
  CASE WHEN indpred IS NOT NULL THEN 'partial' END, CASE WHEN NOT indisvalid THEN 'invalid' END,
  CASE WHEN indisreplident THEN 'identity' END,
  (SELECT 'under ' || p.relname FROM pg_inherits JOIN pg_class p ON p.oid = inhparent WHERE inhrelid = i.oid))
FROM tab JOIN pg_index ON indrelid = tab.oid JOIN pg_class i ON i.oid = indexrelid JOIN pg_am ON pg_am.oid = i.relam
UNION ALL
SELECT 'sequence ' || name FROM relation WHERE relkind = 'S'
UNION ALL
SELECT concat_ws(' ', 'trigger', name, tgname) FROM tab JOIN pg_trigger ON tgrelid = tab.oid AND NOT tgisinternal
  AND tgparentid = 0
UNION ALL
SELECT concat_ws(' ', 'policy', name, polname) FROM tab JOIN pg_policy ON polrelid = tab.oid
UNION ALL
SELECT concat_ws(' ', 'grant', name, CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END,
  lower(privilege_type), attname)
FROM tab, LATERAL (SELECT NULL AS attname, relacl AS acl UNION ALL SELECT attname, attacl FROM pg_attribute
  WHERE attrelid = tab.oid AND NOT attisdropped) a, aclexplode(acl)
WHERE grantee <> relowner AND privilege_type <> 'MAINTAIN'
