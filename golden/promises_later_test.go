package golden_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/verify/measure"
)

var (
	laterChanges = flag.Int("later", 10, "how many later changes each installation must survive")
	laterSeed    = flag.Uint64("later-seed", 0, "picks another sequence of later changes")
)

// Built-in roles stand in for the ones that a team adds later, since roles are shared by all the cases' databases.
const laterReader, laterOwner = "pg_read_all_settings", "pg_stat_scan_tables"

// change is something that happens to a table after the migration.
type change struct {
	// ddl may be refused. If it is not, writes must work where they do without the migration.
	ddl    string
	writes []string
	// undo follows the writes. It gives the workload its names back.
	undo string
}

// possibleChanges lists what may happen to a table, with a column picked at random.
func possibleChanges(table *catalog.Table, random *rand.Rand, round int) []change {
	column := table.Columns[random.IntN(len(table.Columns))]
	name, field, schema := table.Name.SQL(), quote.Ident(column.Name), quote.Ident(table.Name.Schema)
	alter, renamed := "ALTER TABLE "+name+" ", schema+".renamed_later"
	writes := []string{
		insertNew(table, 3+round), "DELETE FROM " + name + someRows(table, 15),
		fmt.Sprintf("UPDATE %s SET %s = (SELECT %[2]s FROM %[1]s t ORDER BY md5(ROW(t.*)::text) LIMIT 1)%[3]s",
			name, field, someRows(table, 5)),
	}
	// A trigger checks a deferrable key, so other writes without triggers would leave duplicates on both sides.
	unchecked := writes
	if slices.ContainsFunc(table.Constraints, func(c *catalog.Constraint) bool { return c.Deferrable }) {
		unchecked = writes[1:2]
	}
	writesTo := func(other string) []string {
		copyOfRows := fmt.Sprintf("WITH gone AS (DELETE FROM %s%s RETURNING *) INSERT INTO %[1]s TABLE gone",
			other, strings.ReplaceAll(someRows(table, 40), name, other))
		return []string{copyOfRows, "DELETE FROM " + other + strings.ReplaceAll(someRows(table, 5), name, other)}
	}
	return []change{
		{writes: writes},
		{ddl: "GRANT USAGE ON SCHEMA " + schema + " TO PUBLIC; GRANT SELECT ON " + name + " TO " + laterReader},
		{ddl: "REVOKE ALL ON " + name + " FROM PUBLIC, " + laterReader, writes: writes},
		{ddl: "GRANT SELECT (" + field + ") ON " + name + " TO " + stranger},
		{ddl: alter + "ENABLE ROW LEVEL SECURITY; GRANT SELECT ON " + name + " TO " + laterReader +
			fmt.Sprintf("; CREATE POLICY later_%d ON %s USING (hashtext(%s::text) %% 3 = 0)", round, name, field)},
		{ddl: alter + "FORCE ROW LEVEL SECURITY", writes: writes},
		{ddl: alter + "OWNER TO " + laterOwner, writes: writes},
		{alter + "RENAME " + field + " TO renamed_later", writesTo(name), alter + "RENAME renamed_later TO " + field},
		{alter + "RENAME TO renamed_later", writesTo(renamed),
			"ALTER TABLE " + renamed + " RENAME TO " + quote.Ident(table.Name.Name)},
		{"ALTER SCHEMA " + schema + " RENAME TO renamed_later",
			writesTo("renamed_later." + quote.Ident(table.Name.Name)),
			"ALTER SCHEMA renamed_later RENAME TO " + schema},
		{alter + "ADD added_later float8 DEFAULT 1", writes, alter + "DROP added_later"},
		{ddl: alter + "ALTER " + field + " TYPE " + column.Type.SQL + " USING NULLIF(" + field + ", NULL)",
			writes: writes},
		{alter + "DISABLE TRIGGER ALL", unchecked, alter + "ENABLE TRIGGER ALL"},
		{"SET session_replication_role = replica", unchecked, "RESET session_replication_role"},
		{ddl: "VACUUM FULL " + name},
		{writes: []string{"TRUNCATE " + name, insertNew(table, 3+round)}},
		{"CREATE PUBLICATION later FOR ALL TABLES", writes, "DROP PUBLICATION later"},
	}
}

// checkLaterChanges makes a seeded sequence of changes to copies of the database, with the migration and without.
// After each, answers, writes and leaks are checked again.
func (r *rehearsal) checkLaterChanges() {
	installs := func(o measure.Object) bool { return slices.Contains([]string{"trigger", "view", "function"}, o.Kind) }
	var tables []*catalog.Table
	for _, table := range r.tables() {
		for _, finding := range r.findings {
			if finding.TableName == table.Name && slices.ContainsFunc(r.made[finding.ID], installs) {
				tables = append(tables, table)
			}
		}
	}
	if len(tables) == 0 {
		return
	}
	// A database cannot be copied while it has sessions.
	check(r.T, r.old.Close(r.Context()))
	check(r.T, r.new.Close(r.Context()))
	later := *r
	later.before, later.after = must(r.before.Clone(r.Context()))(r.T), must(r.after.Clone(r.Context()))(r.T)
	later.old, later.new = r.connect(later.before), r.connect(later.after)
	defer func() { _, _ = later.old.Close(r.Context()), later.new.Close(r.Context()) }()

	seed := fnv.New64()
	seed.Write([]byte(r.Name() + r.scenario))
	random := rand.New(rand.NewPCG(seed.Sum64(), *laterSeed))
	restoreAt := random.IntN(*laterChanges)
	for round := 0; round < *laterChanges && !r.Failed(); round++ {
		possible := possibleChanges(tables[random.IntN(len(tables))], random, round)
		next := possible[random.IntN(len(possible))]
		later.scenario = fmt.Sprintf("%s%s after %q, ", later.scenario, staysRight, next.ddl)
		later.make(next)
		if round == restoreAt {
			later.scenario += "and after a restore, "
			later.restore()
		}
		later.checkAgain()
	}
}

// make applies a change on both sides, unless one of them refuses it.
func (r *rehearsal) make(c change) {
	run := func(conn *pgx.Conn, sql string) error {
		must(conn.Exec(r.Context(), "SELECT setseed(0)"))(r.T)
		_, err := conn.Exec(r.Context(), sql)
		return err
	}
	accepts := func(conn *pgx.Conn, sql string) bool {
		return measure.RolledBack(r.Context(), conn, func() error { return run(conn, sql) }) == nil
	}
	if !strings.HasPrefix(c.ddl, "VACUUM") && (!accepts(r.old, c.ddl) || !accepts(r.new, c.ddl)) {
		return
	}
	both := func(sql string) {
		check(r.T, run(r.old, sql))
		if err := run(r.new, sql); err != nil {
			r.broke(writesGoOn, "%s\nnow fails: %s", sql, measure.Describe(err))
		}
	}
	both(c.ddl)
	for _, write := range c.writes {
		if accepts(r.old, write) {
			both(write)
		}
	}
	both(c.undo)
}

// restore replaces the migrated database by what its dump gives.
func (r *rehearsal) restore() {
	if _, err := r.after.Server.Tool("pg_dump"); err != nil || r.after.Remote != nil {
		return
	}
	admin := r.after.As(r.after.Server.Admin.User(), r.after.Server.Admin.Password())
	const emptied = `SET client_min_messages = warning;
		SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
			WHERE nspname !~ '^pg_|^information_schema$' \gexec
		CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;`
	must(admin.Psql(r.Context(), emptied+must(admin.DumpWith(r.Context(), "--no-publications"))(r.T)))(r.T)
	check(r.T, r.new.Close(r.Context()))
	r.new = r.connect(r.after)
}

func (r *rehearsal) checkAgain() {
	roles := []string{superuser, stranger, laterReader, laterOwner}
	for _, role := range roles {
		r.as(role, func() {
			for _, subject := range r.lab.Subjects {
				for _, rewrite := range r.rewrites(subject) {
					if len(subject.Calls) > 0 {
						r.compare(subject, role, r.new, subject.Calls[0], rewrite)
					}
				}
			}
			for _, table := range r.tables() {
				r.checkWrite(role, "DELETE FROM "+table.Name.SQL()+someRows(table, 3), nil)
			}
		})
	}
	r.checkLeaks(roles[1:])
}
