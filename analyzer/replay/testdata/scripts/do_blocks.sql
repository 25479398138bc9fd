CREATE TABLE account (id int PRIMARY KEY, name varchar(20), kind text);

DO $$ BEGIN
  ALTER TABLE account ADD region int;
  CREATE INDEX account_region ON account (region);
EXCEPTION WHEN duplicate_column THEN NULL;
END $$;

-- The column is there by now, so the index is never reached.
DO $$ BEGIN
  ALTER TABLE account ADD region int;
  CREATE INDEX never_built ON account (region);
EXCEPTION WHEN SQLSTATE '42701' THEN
  CREATE INDEX built_by_handler ON account (kind);
END $$;

DO $$ BEGIN CREATE TYPE tier AS ENUM ('free', 'paid'); EXCEPTION WHEN duplicate_object THEN NULL; END $$;
DO $$ BEGIN CREATE TYPE tier AS ENUM ('other'); EXCEPTION WHEN duplicate_object THEN NULL; END $$;

DO LANGUAGE plpgsql $body$
<<top>>
DECLARE
  has_tier boolean;
  width int := (SELECT character_maximum_length FROM information_schema.columns WHERE table_name = 'account'
    AND column_name = 'name');
BEGIN
  SELECT EXISTS (
    SELECT 1 FROM pg_catalog.pg_enum e JOIN pg_type t ON t.oid = e.enumtypid WHERE t.typname = 'tier'
      AND e.enumlabel = 'paid'
  ) INTO has_tier;
  IF NOT has_tier THEN
    CREATE TABLE wrong_branch ();
  ELSIF width < 50 THEN
    ALTER TABLE account ALTER name TYPE varchar(50), ADD tier tier;
  END IF;
  PERFORM 1 FROM pg_class c, pg_namespace n WHERE n.oid = c.relnamespace AND c.relname = 'account_region'
    AND n.nspname = current_schema();
  IF FOUND THEN EXIT top; END IF;
  CREATE TABLE after_exit ();
END
$body$;

-- An error that depends on the rows is taken not to have been raised.
DO $$ BEGIN
  IF EXISTS (SELECT FROM account WHERE name IS NULL) THEN RAISE EXCEPTION 'fill in the names first'; END IF;
  ALTER TABLE account ALTER name SET NOT NULL;
END $$;

DO $$ BEGIN
  FOR attempt IN 1..10 LOOP
    BEGIN
      ALTER TABLE account ADD CONSTRAINT account_named CHECK (name <> '') NOT VALID;
      EXIT;
    EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(0.1);
    END;
  END LOOP;
END $$;

CREATE TABLE event (id int, account int) PARTITION BY HASH (id);
CREATE FUNCTION add_partitions(parent text, total int DEFAULT 3) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  made int := 0;
BEGIN
  WHILE made < total LOOP
    IF to_regclass(parent || '_' || made) IS NULL THEN
      EXECUTE format('CREATE TABLE %I PARTITION OF %I FOR VALUES WITH (MODULUS %s, REMAINDER %s)',
        parent || '_' || made, parent, total, made);
    END IF;
    made = made + 1;
  END LOOP;
  RETURN made;
END $$;
SELECT add_partitions('event');
SELECT add_partitions(total => 3, parent => 'event');

CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE PROCEDURE watch(target regclass) LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE 'CREATE TRIGGER touched BEFORE UPDATE ON ' || target || ' FOR EACH ROW EXECUTE FUNCTION touch()';
END $$;
CALL watch('public.account');

DO $$
DECLARE
  child record;
  name text;
BEGIN
  FOR child IN SELECT inhrelid::regclass AS id FROM pg_inherits WHERE inhparent = 'event'::regclass LOOP
    EXECUTE format('CREATE INDEX ON %s (account)', child.id);
  END LOOP;
  FOREACH name IN ARRAY ARRAY['Mixed Case', 'plain'] LOOP
    CASE name WHEN 'plain' THEN CONTINUE; ELSE NULL; END CASE;
    EXECUTE 'CREATE TABLE ' || quote_ident(name) || ' (id serial UNIQUE)';
  END LOOP;
  SELECT conname INTO name FROM pg_constraint WHERE conrelid = '"Mixed Case"'::regclass AND contype = 'u';
  EXECUTE format('ALTER TABLE "Mixed Case" DROP CONSTRAINT %I', name);
END $$;

CREATE VIEW named AS SELECT id, kind FROM account;
DO $$
DECLARE
  saved text := pg_get_viewdef('named'::regclass);
BEGIN
  DROP VIEW named;
  ALTER TABLE account ALTER kind TYPE varchar;
  EXECUTE format('CREATE VIEW named AS %s', saved);
END $$;

-- The usual guards. Each makes a table whose name shows its answer.
CREATE POLICY own ON account USING (true);
DO $$
DECLARE
  guard text;
  holds boolean;
  n int := 0;
BEGIN
  FOREACH guard IN ARRAY ARRAY[
    $q$pg_constraint WHERE conname = 'account_named' AND conrelid = 'account'::regclass$q$,
    $q$pg_constraint WHERE conname = 'missing'$q$,
    $q$pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE typname = 'tier' AND nspname = 'public'$q$,
    $q$pg_enum WHERE enumtypid = 'tier'::regtype AND enumlabel = 'other'$q$,
    $q$pg_attribute WHERE attrelid = 'account'::regclass AND attname = 'region' AND NOT attisdropped$q$,
    $q$pg_class c JOIN pg_index i ON i.indexrelid = c.oid WHERE c.relname = 'account_pkey' AND indisprimary$q$,
    $q$pg_class WHERE relname = 'event' AND relkind = 'r'$q$,
    $q$pg_indexes WHERE schemaname = 'public' AND indexname = 'account_region'$q$,
    $q$pg_tables WHERE tablename = 'named'$q$,
    $q$pg_tables WHERE tablename LIKE 'event\_%'$q$,
    $q$pg_trigger WHERE tgname = 'touched'$q$,
    $q$pg_policies WHERE tablename = 'account' AND policyname = 'own'$q$,
    $q$pg_proc WHERE proname = 'touch'$q$,
    $q$pg_extension WHERE extname = 'timescaledb'$q$,
    $q$information_schema.tables WHERE table_name = 'named' AND table_type = 'VIEW'$q$,
    $q$information_schema.views WHERE table_schema = 'public' AND table_name = 'named'$q$,
    $q$information_schema.columns WHERE table_name = 'account' AND data_type = 'integer' AND is_nullable = 'NO'$q$,
    $q$information_schema.table_constraints WHERE constraint_name = 'account_pkey' AND constraint_type = 'UNIQUE'$q$
  ] LOOP
    EXECUTE 'SELECT EXISTS (SELECT FROM ' || guard || ')' INTO holds;
    n := n + 1;
    EXECUTE format('CREATE TABLE %I ()', 'guard_' || n || CASE WHEN holds THEN '_holds' ELSE '_fails' END);
  END LOOP;
END $$;
