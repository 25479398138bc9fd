-- Index public.hits (site) INCLUDE (day)
-- Written by schemagen for finding covering-index-3961311a.
--
-- Serves:   workload.sql:3
-- Why:      The query filters by site, and now reads the whole table. With day included, the index
--           answers without the table.
-- Cost:     Up to about 31 MB per million rows, and one more entry per insert.
--
-- This is part 4 of 4. Apply the parts in order.

-- +goose Up
SET LOCAL lock_timeout = '500ms';
-- +goose StatementBegin
-- Fails, with the statements still needed, unless every partition has the index.
DO $$
DECLARE
  parent regclass := 'public.hits_site_idx';
  part record;
  needed text := '';
  build text;
BEGIN
  FOR part IN
    WITH node AS (
      SELECT tree.*, built.relname IS NULL AS missing, class.relnamespace::regnamespace AS namespace,
             coalesce(built.relname, 'hits_site_idx_' || class.oid) AS index_name
      FROM pg_partition_tree('public.hits') tree
      JOIN pg_class class ON class.oid = tree.relid
      LEFT JOIN (pg_partition_tree(parent) attached
        JOIN pg_index ON indexrelid = attached.relid
        JOIN pg_class built ON built.oid = indexrelid) ON indrelid = tree.relid)
    SELECT node.*, format('%s.%I', above.namespace, above.index_name) AS above,
           bool_and(pg_relation_size(node.relid) <= CASE
             WHEN obj_description(node.relid, 'pg_class') LIKE 'schemagen:%' THEN 1024 * 1024 ELSE 0 END) OVER () AS all_empty
    FROM node JOIN node above ON above.relid = node.parentrelid
    WHERE node.missing ORDER BY node.level, node.index_name
  LOOP
    build := format(E'CREATE INDEX %s%I ON %s%s %s;\nALTER INDEX %s ATTACH PARTITION %s.%I;',
      CASE WHEN part.isleaf AND NOT part.all_empty THEN 'CONCURRENTLY ' END, part.index_name,
      CASE WHEN NOT part.isleaf THEN 'ONLY ' END, part.relid, '(site) INCLUDE (day)',
      part.above, part.namespace, part.index_name);
    IF part.all_empty THEN EXECUTE build; ELSE needed := needed || E'\n' || build; END IF;
  END LOOP;
  IF NOT (SELECT indisvalid FROM pg_index WHERE indexrelid = parent) THEN
    RAISE EXCEPTION 'index % does not cover every partition. Run these statements, then this step again:%', parent, needed;
  END IF;
END
$$;
-- +goose StatementEnd

-- +goose Down
-- Nothing to do in this direction.
