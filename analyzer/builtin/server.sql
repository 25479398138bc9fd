-- Lists what queries can call, a line each: name, flags, result type, argument types.
-- The flags are i(mmutable), s(table) or v(olatile), then n (strict), a (aggregate) and r (returns a set).
WITH types AS (
  SELECT t.oid, coalesce(element.typname || '[]', t.typname) AS name, t.typinput, t.typoutput,
         t.typtype IN ('b', 'r', 'm') AND element.oid IS NULL AND t.typname !~ '^(pg_|reg)' AS is_scalar
  FROM pg_type t LEFT JOIN pg_type element ON element.typarray = t.oid
  WHERE t.typnamespace = 'pg_catalog'::regnamespace
), entries (name, implementation, result, arguments) AS (
  SELECT proname::text, p.oid, prorettype, (proargtypes::oid[])[0:count - 1]
  FROM pg_proc p, generate_series(pronargs - pronargdefaults, pronargs::int) count
  WHERE pronamespace = 'pg_catalog'::regnamespace AND proname !~ '^(pg_stat_|binary_upgrade_|has_.*_privilege$)'
    AND proname !~ '(larger|smaller|extended|_hash|_validator|_is_visible)$|^hash(?!text$)'
    AND (proname IN ('starts_with', 'array_cat') OR NOT EXISTS (
      SELECT FROM pg_description
      WHERE objoid = p.oid AND description ~ '^(implementation of|I/O|aggregate .* function|less-equal)'))
  UNION ALL
  SELECT oprname, oprcode, oprresult, array_remove(ARRAY[oprleft, oprright], 0::oid)
  FROM pg_operator WHERE oprnamespace = 'pg_catalog'::regnamespace
  UNION ALL
  SELECT '::', castfunc, casttarget, ARRAY[castsource] FROM pg_cast WHERE castmethod <> 'i'
  UNION ALL
  SELECT 'text::', typinput, oid, '{}' FROM types WHERE is_scalar
  UNION ALL
  SELECT '::text', typoutput, 'text'::regtype, ARRAY[oid] FROM types
  WHERE is_scalar AND name <> 'interval' -- marked immutable by mistake until PostgreSQL 15
), lines AS (
  SELECT concat_ws(' ', e.name,
    concat(coalesce(provolatile, 'i'), CASE WHEN proisstrict THEN 'n' END, CASE WHEN prokind = 'a' THEN 'a' END,
           CASE WHEN proretset THEN 'r' END),
    (SELECT name FROM types WHERE oid = result),
    (SELECT string_agg(name, ' ' ORDER BY place)
     FROM unnest(arguments) WITH ORDINALITY a (oid, place) JOIN types USING (oid))) COLLATE "C" AS line
  FROM entries e LEFT JOIN pg_proc p ON p.oid = implementation
)
SELECT line FROM lines
WHERE line !~ ' (internal|cstring|trigger|\w+_handler|aclitem|oidvector|reg(?!config|class)\w+)\M' ORDER BY line
