CREATE EXTENSION postgres_fdw;
CREATE SCHEMA ext;
CREATE EXTENSION citext SCHEMA ext;
SET search_path = public, ext;
CREATE SERVER depot FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'depot', fetch_size '10');
ALTER SERVER depot OPTIONS (SET fetch_size '500', ADD use_remote_estimate 'true');
ALTER SERVER depot RENAME TO warehouse;
CREATE USER MAPPING FOR PUBLIC SERVER warehouse OPTIONS (user 'reader', password 'hunter2');
CREATE FOREIGN TABLE stock (sku int OPTIONS (column_name 'id') NOT NULL, CHECK (sku > 0)) SERVER warehouse
  OPTIONS (table_name 'Stock');

CREATE TYPE state AS ENUM ('new', 'open', 'it''s done');
CREATE TYPE address AS (street text COLLATE "C", state state);
CREATE TYPE span AS RANGE (subtype = float8, subtype_diff = float8mi);
CREATE DOMAIN email AS citext NOT NULL DEFAULT 'a@example.test' CHECK (VALUE LIKE '%@%');
ALTER DOMAIN email ADD CONSTRAINT short CHECK (length(VALUE) < 200) NOT VALID;
CREATE COLLATION plain (locale = 'C');
CREATE TABLE home OF address (PRIMARY KEY (street));
ALTER TYPE address ADD ATTRIBUTE zip int CASCADE;

CREATE SEQUENCE ticket_number AS integer START 100 INCREMENT 5 CYCLE;
CREATE UNLOGGED TABLE draft (id bigint GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME draft_ids START 7), during span,
  EXCLUDE USING gist (during WITH &&) WHERE (id > 0));
CREATE TABLE ticket (
  id int DEFAULT nextval('ticket_number') PRIMARY KEY,
  parent int REFERENCES ticket MATCH FULL DEFERRABLE INITIALLY DEFERRED,
  state state DEFAULT 'new' CHECK (state <> 'open' OR parent IS NOT NULL),
  opened timestamp DEFAULT (now() AT TIME ZONE 'utc'),
  title text COLLATE plain,
  owner email,
  score double precision[]
) WITH (fillfactor = 70, toast.autovacuum_enabled = false);
ALTER SEQUENCE ticket_number OWNED BY ticket.id;
ALTER TABLE ticket ALTER title SET STORAGE external, ALTER title SET STATISTICS 500, REPLICA IDENTITY FULL;
CREATE INDEX ticket_open ON ticket (title COLLATE "C" text_pattern_ops DESC NULLS LAST, (opened::date))
  WITH (fillfactor = 80) WHERE state IN ('new', 'open'::state);
CLUSTER ticket USING ticket_pkey;
COMMENT ON TABLE ticket IS E'two\nlines';

-- Each needs the other, so one of them has to be completed later.
CREATE FUNCTION is_late(ticket) RETURNS boolean LANGUAGE sql STABLE RETURN $1.opened < '2020-01-01';
CREATE FUNCTION next_title() RETURNS text LANGUAGE sql BEGIN ATOMIC SELECT max(title) FROM ticket; END;
ALTER TABLE ticket ALTER title SET DEFAULT next_title();
CREATE TABLE team (id int PRIMARY KEY, lead int);
CREATE TABLE member (id int, team int REFERENCES team);
CREATE UNIQUE INDEX ON member (id);
ALTER TABLE team ADD FOREIGN KEY (lead) REFERENCES member (id) ON DELETE SET NULL;

CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN PERFORM $$x$$; RETURN NULL; END $f$;
ALTER FUNCTION stamp SECURITY DEFINER SET search_path = public, pg_temp;
REVOKE ALL ON FUNCTION stamp FROM PUBLIC;
CREATE TRIGGER batch AFTER UPDATE ON ticket REFERENCING OLD TABLE AS before NEW TABLE AS after
  EXECUTE FUNCTION stamp('a', 2);
CREATE CONSTRAINT TRIGGER late AFTER INSERT OR DELETE ON ticket INITIALLY DEFERRED FOR EACH ROW
  EXECUTE FUNCTION stamp();
ALTER TABLE ticket ENABLE ALWAYS TRIGGER batch;
CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int);
CREATE VIEW workload WITH (security_barrier) AS SELECT team, total(id) FROM member GROUP BY team;
CREATE RULE keep AS ON DELETE TO member WHERE old.id = 1 DO INSTEAD UPDATE team SET lead = NULL WHERE id = old.team;
CREATE POLICY own ON member AS RESTRICTIVE FOR UPDATE TO pg_monitor USING (team IN (SELECT id FROM team
  WHERE lead = member.id));
CREATE PUBLICATION feed FOR TABLE ticket, team;
ALTER PUBLICATION feed DROP TABLE team;

ALTER TYPE state RENAME VALUE 'new' TO 'fresh';
ALTER TYPE state RENAME VALUE 'open' TO 'active';
ALTER TYPE state RENAME TO status;
ALTER TABLE member RENAME TO person;
ALTER TABLE person RENAME team TO squad;
ALTER TABLE team RENAME lead TO captain;
ALTER TABLE ticket RENAME title TO subject;
ALTER TABLE ticket SET SCHEMA ext;
