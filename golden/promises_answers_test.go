package golden_test

import (
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify"
	"schemagen/internal/verify/measure"
	"schemagen/patterns/pattern"
)

const (
	// superuser is the role that the sessions log in with, and stranger one that the schema grants nothing.
	superuser, stranger = "none", "pg_signal_backend"
	permissionDenied    = "42501"
)

// roles returns the superuser, a stranger, and each role that owns or may use something in the database.
func (r *rehearsal) roles() []string {
	named := must(measure.Fetch(r.Context(), r.old, `
		SELECT rolname FROM pg_roles WHERE NOT rolsuper AND oid IN (
			SELECT refobjid FROM pg_shdepend JOIN pg_database d ON d.oid = dbid WHERE datname = current_database())
				ORDER BY 1`))(r.T)
	return append([]string{superuser, stranger}, named.Lines()...)
}

func (r *rehearsal) as(role string, work func()) {
	set := func(role string) {
		for _, conn := range []*pgx.Conn{r.old, r.new} {
			must(conn.Exec(r.Context(), "SET ROLE "+quote.Literal(role)))(r.T)
		}
	}
	set(role)
	defer set(superuser)
	work()
}

// checkAnswers compares each statement, and each rewrite of it, with what the statement gave before.
func (r *rehearsal) checkAnswers(role string) {
	// The user has accepted other answers by allowing one of these hazards.
	if slices.ContainsFunc(r.findings, func(f pipeline.Finding) bool {
		return slices.Contains(f.Hazards, pattern.ChangesResults) || slices.Contains(f.Hazards, pattern.NeedsRemote)
	}) {
		return
	}
	for _, subject := range r.lab.Subjects {
		rewrites := r.rewrites(subject)
		if len(rewrites) > 0 && len(subject.Calls) == 0 && !r.yugabyte {
			r.broke(sameAnswer, "%s has a rewrite but cannot run (give it -- args): %s", subject.Position,
				subject.Unusable)
		}
		for _, call := range subject.Calls {
			r.compare(subject, role, r.old, call, call.SQL)
			for _, rewrite := range rewrites {
				r.compare(subject, role, r.old, call, rewrite)
			}
		}
	}
}

func (r *rehearsal) rewrites(subject *verify.Subject) []string {
	var rewrites []string
	for _, finding := range r.findings {
		if query, _ := verify.Served(finding, subject); query.RewriteSQL != "" {
			rewrites = append(rewrites, query.RewriteSQL)
		}
	}
	return rewrites
}

func (r *rehearsal) compare(subject *verify.Subject, role string, conn *pgx.Conn, call measure.Query, sql string) {
	other := call
	other.SQL = sql
	same, err := verify.CompareAnswers(r.Context(), subject, verify.Run{Conn: conn, Call: call},
		verify.Run{Conn: r.new, Call: other})
	switch {
	case measure.SQLState(err) == permissionDenied:
		if rows, err := other.Rows(r.Context(), r.new); err == nil && rows.Affected > 0 {
			r.broke(noLeak, "%s was denied to role %s, but now this gives it rows:\n%s", subject.Position, role, sql)
		}
	case role == stranger && strings.Contains(same.Difference, "permission denied"):
		// A later change may grant it one column. Like a view, a copy refuses a role that may read only a part of it.
	case err == nil && same.Difference != "":
		r.broke(sameAnswer, "%s as role %s with arguments %q: %s\n%s\n%.2000s",
			subject.Position, role, call.Arguments, same.Difference, sql,
			cmp.Diff(same.Original.Lines(), same.Other.Lines()))
	}
}

// checkRewritesAfterWrites shows that what a rewrite reads is kept up to date.
func (r *rehearsal) checkRewritesAfterWrites() {
	rewritten := slices.DeleteFunc(slices.Clone(r.lab.Subjects), func(s *verify.Subject) bool {
		return len(r.rewrites(s)) == 0 || s.Writes()
	})
	if len(rewritten) == 0 {
		return
	}
	var writes []measure.Query
	for _, table := range r.tables() {
		writes = append(writes, measure.Query{SQL: insertNew(table, 1)}, measure.Query{
			SQL: "DELETE FROM " + table.Name.SQL() + someRows(table, 40),
		})
	}
	for _, subject := range r.lab.Subjects {
		if subject.Writes() {
			writes = append(writes, subject.Calls...)
		}
	}
	check(r.T, measure.RolledBack(r.Context(), r.new, func() error {
		for _, write := range writes {
			// A write that fails must not end the transaction.
			must(r.new.Exec(r.Context(), "SAVEPOINT write"))(r.T)
			if _, err := write.Exec(r.Context(), r.new); err != nil {
				must(r.new.Exec(r.Context(), "ROLLBACK TO write"))(r.T)
				continue
			}
			for _, subject := range rewritten {
				for _, rewrite := range r.rewrites(subject) {
					for _, call := range subject.Calls {
						r.compare(subject, superuser+", after "+write.SQL[:min(40, len(write.SQL))], r.new, call,
							rewrite)
					}
				}
			}
		}
		return nil
	}))
}

// excessSQL lists what a role's privileges allow on a new relation and not on its source: "" for a write, or a column.
const excessSQL = `
	WITH made AS (SELECT oid FROM pg_class WHERE oid = $2::regclass AND has_schema_privilege($1, relnamespace, 'USAGE'))
	SELECT '' FROM made WHERE has_table_privilege($1, made.oid, 'INSERT, UPDATE, DELETE, TRUNCATE')
		AND pg_relation_is_updatable(made.oid, true) > 0
			AND NOT has_table_privilege($1, $3::regclass, 'DELETE, TRUNCATE')
		AND NOT has_any_column_privilege($1, $3::regclass, 'INSERT, UPDATE')
	UNION ALL
	SELECT quote_ident(a.attname) FROM made JOIN pg_attribute a ON a.attrelid = made.oid AND a.attnum > 0
	LEFT JOIN pg_attribute source ON source.attrelid = $3::regclass AND source.attname = a.attname
	WHERE has_column_privilege($1, made.oid, a.attnum, 'SELECT') AND NOT coalesce(
		has_column_privilege($1, source.attrelid, source.attnum, 'SELECT'),
		has_any_column_privilege($1, $3::regclass, 'SELECT'))`

// checkLeaks compares what each role can do with a new relation to what it could do with the source.
func (r *rehearsal) checkLeaks(roles []string) {
	for _, finding := range r.findings {
		source := pgx.Identifier{finding.TableName.Schema, finding.TableName.Name}.Sanitize()
		for _, object := range r.made[finding.ID] {
			if object.Kind == "function" {
				r.checkDefiner(object.Name)
			}
			if object.Kind != "table" && object.Kind != "view" {
				continue
			}
			for _, role := range roles {
				r.checkLeak(role, object.Name, source)
			}
		}
	}
}

func (r *rehearsal) checkLeak(role, made, source string) {
	excess, _ := r.new.Query(r.Context(), excessSQL, role, made, source)
	for _, column := range must(pgx.CollectRows(excess, pgx.RowTo[string]))(r.T) {
		// A view may be granted to all, and still check each caller.
		if column == "" {
			r.broke(noLeak, "role %s may write %s, but not %s", role, made, source)
		} else if r.share(r.new, role, "(SELECT "+column+" FROM "+made+" OFFSET 0) t") > 0 {
			r.broke(noLeak, "role %s may read column %s in %s, but not in %s", role, column, made, source)
		}
	}
	could, can := r.share(r.old, role, source), r.share(r.new, role, made)
	if could == 0 && can > 0 || could < 0.5 && can == 1 && r.readsCopy(role, made) {
		r.broke(noLeak, "role %s sees %.0f%% of the rows of %s, and %.0f%% of %s", role, 100*could, source, 100*can,
			made)
	}
}

// readsCopy reports whether a role sees the very rows of a relation that the superuser does.
func (r *rehearsal) readsCopy(role, relation string) bool {
	var all, seen string
	digest := "SELECT md5(string_agg(ROW(t.*)::text, '' ORDER BY ROW(t.*)::text)) FROM " + relation + " t"
	check(r.T, r.new.QueryRow(r.Context(), digest).Scan(&all))
	r.as(role, func() { _ = r.new.QueryRow(r.Context(), digest).Scan(&seen) })
	return seen == all
}

// share is the part of a relation's rows that a role can see.
func (r *rehearsal) share(conn *pgx.Conn, role, relation string) float64 {
	var all, seen float64
	count := "SELECT count(*) FROM " + relation
	// Nobody can read a view whose owner has lost the table.
	if err := conn.QueryRow(r.Context(), count).Scan(&all); measure.SQLState(err) != permissionDenied {
		check(r.T, err)
	}
	r.as(role, func() { _ = conn.QueryRow(r.Context(), count).Scan(&seen) })
	return seen / max(1, all)
}

func (r *rehearsal) checkDefiner(function string) {
	var open bool
	check(r.T, r.new.QueryRow(r.Context(),
		`SELECT prosecdef AND coalesce(proconfig::text, '') !~ 'search_path=.*pg_temp'
		FROM pg_proc WHERE oid = $1::text::regprocedure`, function).Scan(&open))
	if open {
		r.broke(noLeak, "%s runs as its owner, but does not fix its search_path with pg_temp last", function)
	}
}
