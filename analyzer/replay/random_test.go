package replay_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar makes DDL over so few names that statements often meet, collide and depend on each other.
var grammar = map[string][]string{
	"statement": {
		"<create>", "<create>", "<create>", "<alter>", "<alter>", "<alter>", "<alter>", "<alter>", "<alter>",
		"<index>", "<index>", "<family>", "<family>", "<view>", "<other>", "<other>", "<guarded>", "<drop>",
	},
	"create": {
		"CREATE TABLE <table> (a int <option>, b int <option>, c text, <extra>)",
		"CREATE TABLE IF NOT EXISTS <table> (a int NOT NULL, b int, c text, <constraint>, <constraint>)",
		"CREATE TABLE <table> (a int, b int, c text, <constraint>) PARTITION BY <strategy>",
		"CREATE TABLE <table> (LIKE <table> <including>)",
		"CREATE TABLE <table> (<extra>) INHERITS (<table>)",
		"CREATE TABLE <table> AS SELECT a, c, count(*) AS b FROM <table> GROUP BY 1, 2",
	},
	"family": {
		"CREATE TABLE <table> PARTITION OF <table> <bound>",
		"CREATE TABLE <table> PARTITION OF <table> (<constraint>) <bound>",
		"CREATE TABLE <table> PARTITION OF <table> <bound> PARTITION BY <strategy>",
		"ALTER TABLE <table> ATTACH PARTITION <table> <bound>",
		"ALTER TABLE <table> DETACH PARTITION <table>",
		"ALTER TABLE <table> INHERIT <table>",
		"ALTER TABLE <table> NO INHERIT <table>",
		"ALTER INDEX <indexname> ATTACH PARTITION <indexname>",
	},
	"alter": {
		"ALTER TABLE <only><table> <action>", "ALTER TABLE <only><table> <action>",
		"ALTER TABLE IF EXISTS <table> <action>, <action>",
		"ALTER TABLE <table> RENAME <column> TO <column>",
		"ALTER TABLE <table> RENAME TO <name>",
		"ALTER TABLE <table> RENAME CONSTRAINT <constraintname> TO <constraintname>",
		"ALTER TABLE <table> SET SCHEMA <schema>",
	},
	"action": {
		"ADD <extra>", "ADD COLUMN IF NOT EXISTS <column> <type> <option>", "ADD <constraint>", "ADD <constraint>",
		"ADD CHECK (<column> IS NOT NULL) NOT VALID", "ADD FOREIGN KEY (<column>) REFERENCES <table> NOT VALID",
		"ADD CONSTRAINT <constraintname> UNIQUE USING INDEX <indexname>", "ADD PRIMARY KEY USING INDEX <indexname>",
		"DROP COLUMN <column> <cascade>", "DROP CONSTRAINT IF EXISTS <constraintname> <cascade>",
		"VALIDATE CONSTRAINT <constraintname>",
		"ALTER <column> SET NOT NULL", "ALTER <column> DROP NOT NULL", "ALTER <column> SET DEFAULT f(1)",
		"ALTER <column> DROP DEFAULT",
		"ALTER <column> TYPE bigint", "ALTER <column> ADD GENERATED ALWAYS AS IDENTITY",
		"ALTER <column> DROP IDENTITY IF EXISTS",
		"ALTER <column> DROP EXPRESSION", "ALTER CONSTRAINT <constraintname> DEFERRABLE",
		"REPLICA IDENTITY USING INDEX <indexname>",
		"ENABLE ROW LEVEL SECURITY", "SET (fillfactor = 80)",
	},
	"index": {
		"CREATE <unique>INDEX ON <only><table> (<key>)",
		"CREATE <unique>INDEX IF NOT EXISTS <indexname> ON <only><table> (<key>, <key>)",
		"CREATE <unique>INDEX <indexname> ON <table> (<column>)",
		"CREATE INDEX ON <table> (<key>) INCLUDE (<column>) WHERE <column> IS NOT NULL",
		"CREATE INDEX ON <table> USING hash (<column>)",
		"ALTER INDEX <indexname> RENAME TO <indexname>",
	},
	"view": {
		"CREATE OR REPLACE VIEW <viewname> AS SELECT * FROM <table>",
		"CREATE VIEW <viewname> (x) AS SELECT <column>, f(a) FROM <table> ORDER BY <column>",
		"CREATE VIEW <viewname> AS SELECT a, l.b, r.c FROM <table> l JOIN <table> r USING (a)",
		"CREATE VIEW <viewname> AS WITH w AS (SELECT a FROM <table>) SELECT w.* FROM w WHERE EXISTS (SELECT FROM " +
			"<table> WHERE <column> IS NULL)",
		"CREATE MATERIALIZED VIEW <viewname> AS SELECT <column> FROM <viewname> UNION SELECT <column> FROM <table>",
		"ALTER TABLE <viewname> RENAME <column> TO <column>",
	},
	"other": {
		"CREATE SCHEMA s", "ALTER SCHEMA s RENAME TO r", "SET search_path = <schema>, public", "RESET search_path",
		"CREATE TYPE mood AS ENUM ('x', 'y')", "ALTER TYPE mood RENAME TO temper",
		"ALTER TYPE mood ADD VALUE 'w' BEFORE 'y'", "ALTER TYPE mood SET SCHEMA s",
		"CREATE DOMAIN positive AS int CHECK (VALUE > 0)", "CREATE SEQUENCE <name>_a_seq",
		"ALTER SEQUENCE <name>_d_seq RENAME TO counter",
		"ALTER SEQUENCE <name>_a_seq OWNED BY <table>.<column>",
		"CREATE FUNCTION f(bigint) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1'", "ALTER FUNCTION f RENAME TO g",
		"CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
		"CREATE TRIGGER audit AFTER UPDATE OF <column> ON <table> FOR EACH ROW WHEN (NEW.<column> IS NULL) EXECUTE " +
			"FUNCTION touch()",
		"CREATE POLICY mine ON <table> USING (a IN (SELECT <column> FROM <table> o))",
		"GRANT SELECT, UPDATE (<column>) ON <table> TO PUBLIC",
		"REVOKE UPDATE ON ALL TABLES IN SCHEMA public FROM PUBLIC",
		"ALTER DEFAULT PRIVILEGES IN SCHEMA <schema> GRANT INSERT ON TABLES TO pg_monitor",
		"CREATE STATISTICS <name>_stat ON a, b FROM <table>", "COMMENT ON COLUMN <table>.<column> IS 'it''s'",
	},
	"guarded": {
		"DO $$ BEGIN ALTER TABLE <table> ADD <column> int; EXCEPTION WHEN duplicate_column OR undefined_table THEN " +
			"NULL; END $$",
		"DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_constraint WHERE conname = '<constraintname>') THEN <alter>; " +
			"END IF; END $$",
		"DO $$ BEGIN IF to_regclass('<name>') IS NULL THEN <create>; ELSE <index>; END IF; END $$",
		"DO $$ BEGIN IF EXISTS (SELECT FROM information_schema.columns WHERE table_name = '<name>' AND column_name " +
			"= 'd') THEN <alter>; END IF; END $$",
		"DO $$ DECLARE r record; BEGIN FOR r IN SELECT schemaname, tablename FROM pg_tables WHERE tablename LIKE " +
			"'u%' AND schemaname = 'public' LOOP " +
			"EXECUTE format('ALTER TABLE %I.%I ENABLE ROW LEVEL SECURITY', r.schemaname, r.tablename); END LOOP; " +
			"END $$",
	},
	"drop": {
		"DROP TABLE <table> <cascade>", "DROP INDEX <indexname> <cascade>", "DROP VIEW IF EXISTS <viewname> <cascade>",
		"DROP TYPE mood <cascade>",
		"DROP DOMAIN positive CASCADE", "DROP FUNCTION <function> CASCADE", "DROP SEQUENCE <name>_d_seq CASCADE",
		"DROP SCHEMA r CASCADE",
	},
	"extra": {"<column> <type> <option>", "d <type> <option> <option>", "<constraint>"},
	"option": {
		"", "", "", "NOT NULL", "PRIMARY KEY", "UNIQUE", "UNIQUE DEFERRABLE INITIALLY DEFERRED", "DEFAULT '1'",
		"CHECK (<column> IS NOT NULL)",
		"REFERENCES <table> ON DELETE CASCADE", "GENERATED BY DEFAULT AS IDENTITY",
		"GENERATED ALWAYS AS (a + 1) STORED",
	},
	"constraint": {
		"PRIMARY KEY (a)", "PRIMARY KEY (a, b)", "UNIQUE (<column>)", "UNIQUE (a, b) INCLUDE (c)", "CHECK (a > b)",
		"CHECK (f(a) > 0)",
		"CHECK (a > 0) NO INHERIT", "CONSTRAINT <constraintname> CHECK (b > 0)",
		"CONSTRAINT <constraintname> UNIQUE (a)",
		"FOREIGN KEY (<column>) REFERENCES <table>", "FOREIGN KEY (b, a) REFERENCES <table> (a, b) ON UPDATE SET NULL",
		"EXCLUDE (<column> WITH =)",
	},
	"key": {"<column>", "<column>", "<column> DESC", "<column> NULLS FIRST", "(<column>)", "lower(c)", "(a + b)",
		"(a::text)", "f(a)"},
	"type": {"int", "int", "serial", "bigserial", "varchar(9)", "numeric(7)", "timestamptz(3)", "int[]", "mood",
		"positive", "char", "interval day to second(2)"},
	"strategy": {"RANGE (a)", "LIST (a)", "RANGE (a)", "HASH (b)"},
	"bound": {"DEFAULT", "FOR VALUES FROM (<digit>0) TO (<digit>9)", "FOR VALUES FROM (MINVALUE) TO (0)",
		"FOR VALUES IN (<digit>)", "FOR VALUES WITH (MODULUS 4, REMAINDER <digit>)"},
	"including": {"", "INCLUDING ALL", "INCLUDING ALL", "INCLUDING INDEXES",
		"INCLUDING DEFAULTS INCLUDING CONSTRAINTS"},
	"table":     {"<name>", "<name>", "<name>", "<name>", "<name>", "s.<name>", `"Odd ""näme"""`},
	"name":      {"t", "t", "u", "u", "t_a", "w", "x", "y", strings.Repeat("long_é", 9)},
	"column":    {"a", "a", "b", "b", "c", "d", strings.Repeat("wide", 12), `"Select"`},
	"indexname": {"i", "j", "<name>_a_idx", "<name>_b_idx", "<name>_pkey"},
	"constraintname": {
		"k", "i", "<name>_pkey", "<name>_pkey", "<name>_a_key", "<name>_check", "<name>_a_check", "<name>_a_fkey",
		"<name>_b_fkey",
	},
	"viewname": {"v1", "v2", "v3"},
	"function": {"f", "g", "touch"},
	"schema":   {"s", "public"},
	"digit":    {"0", "1", "2", "3"},
	"only":     {"", "", "", "ONLY "},
	"unique":   {"", "UNIQUE "},
	"cascade":  {"", "CASCADE"},
}

// prologue gives the statements something to work on.
const prologue = `CREATE SCHEMA s;
CREATE FUNCTION f(bigint) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
CREATE TABLE t (a int NOT NULL, b int NOT NULL, c text) PARTITION BY RANGE (a);
CREATE TABLE t_a PARTITION OF t FOR VALUES FROM (100) TO (200);
CREATE TABLE u (a int PRIMARY KEY, b int NOT NULL, c text, UNIQUE (a, b));
`

var symbol = regexp.MustCompile(`<[a-z]+>`)

func expand(random *rand.Rand, text string) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[strings.Trim(name, "<>")]
		return expand(random, choices[random.IntN(len(choices))])
	})
}

// randomDDL returns a statement a line. The server refuses many of them.
func randomDDL(random *rand.Rand, count int) string {
	return expand(random, prologue+strings.Repeat("<statement>;\n", count))
}
